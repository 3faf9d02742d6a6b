package hotspot

// The opcodes that can throw, and HotSpot's own forms of them.
const (
	opLdc, opLdc2W                                = 18, 20
	opIALoad, opSALoad, opIAStore, opSAStore      = 46, 53, 79, 86
	opIDiv, opLDiv, opIRem, opLRem                = 108, 109, 112, 113
	opGetStatic, opMonitorEnter, opMultiANewArray = 178, 194, 197

	opFastFieldFirst, opFastFieldLast, opFastInvoke = 203, 219, 227
	opFastLdc, opFastLdcW                           = 230, 231
	opInvokeHandle, opSharedPutField                = 233, 235
)

// exceptionFlow is where the collector's own analysis of a method takes exceptions to go.
type exceptionFlow struct {
	handlers []handlerRow
	// anyThrows is set from JDK 27 on. Before, only an instruction that can fail leads to a handler.
	anyThrows bool
}

// from lists the handlers of an instruction, up to one that catches everything. A huge method gets none.
func (e exceptionFlow) from(code []byte, at int) (targets []int) {
	const maxSearch = 1 << 22
	if len(code)*len(e.handlers) > maxSearch || !e.anyThrows && !canFail(code[at]) {
		return nil
	}
	for _, h := range e.handlers {
		if int(h.Start) <= at && at < int(h.End) {
			if targets = append(targets, int(h.Handler)); h.Class == 0 {
				break
			}
		}
	}
	return targets
}

// canFail leaves out returns and monitorexit, which fail only where monitors are unbalanced.
func canFail(op byte) bool {
	return opLdc <= op && op <= opLdc2W || opIALoad <= op && op <= opSALoad || opIAStore <= op && op <= opSAStore ||
		op == opIDiv || op == opLDiv || op == opIRem || op == opLRem ||
		opGetStatic <= op && op <= opMonitorEnter || op == opMultiANewArray ||
		opFastFieldFirst <= op && op <= opFastFieldLast || op == opFastInvoke || op == opFastLdc || op == opFastLdcW ||
		opInvokeHandle <= op && op <= opSharedPutField
}
