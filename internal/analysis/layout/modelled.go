package layout

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/fieldmodel"
	"github.com/jsa-tools/jsa/target"
)

// readAs is like Read, but predicts the layouts that a restart with more options would give.
func readAs(v *attach.View, classes []*heap.Class, static bool, options fieldmodel.Options) (Result, error) {
	jvm := fieldmodel.Describe(v.VM)
	model, err := fieldmodel.New(jvm, v.Heap)
	if err != nil {
		return Result{}, err
	}
	result, err := Read(v, classes, static)
	if err != nil {
		return Result{}, err
	}
	var mirror *heap.Class
	if static {
		// The static fields start after those of java.lang.Class.
		if mirror, err = v.Heap.BootClass(heap.MirrorClass); mirror == nil {
			return Result{}, cmp.Or(err, target.Errorf(heap.ErrNoSuch, "%s is not loaded", heap.MirrorClass))
		}
		if err := model.Add(mirror); err != nil {
			return Result{}, err
		}
	}
	choice, overruled := options.On(jvm)
	for _, why := range overruled {
		v.Warn(why)
	}
	result.As = &choice
	present, layouts := model.In(fieldmodel.Current(jvm)), model.In(choice.Mode)
	for i, c := range classes {
		if err := model.Add(c); err != nil {
			return Result{}, err
		}
		explained, fields := model.Explains(c), layouts.InstanceFields(c)
		if static {
			fields, _ = layouts.Statics(c, mirror)
			modelled, _ := present.Statics(c, mirror)
			explained = slices.Equal(placed(v.VM.Format, modelled, static), result.Classes[i].Fields)
		}
		if !explained {
			v.Incomplete(fmt.Sprintf("the model does not give the present layout of %s, so this one may be wrong too", c.SourceName()))
		}
		layout := &result.Classes[i]
		layout.PresentSize = layout.InstanceSize
		size := layouts.InstanceSize(c)
		if c.IsArray() {
			size = layouts.ArrayBase(c.Element)
		}
		layout.arrange(v.VM, c, layouts.Format, size, fields)
	}
	return result, nil
}
