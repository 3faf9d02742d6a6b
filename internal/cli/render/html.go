package render

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
)

// What all pages share.
var (
	//go:embed html/base.html
	baseTemplates string
	//go:embed html/base.css
	baseStyle string
	//go:embed html/place.js
	placeScript string
)

// htmlTemplate starts a page, which can use the templates "head" and "outcome". The noun is what the page calls itself.
func htmlTemplate(noun string) *template.Template {
	return template.Must(template.New(noun).Funcs(template.FuncMap{"safe": Safe, "noun": func() string { return noun }}).Parse(baseTemplates))
}

// htmlAssets is a page's style and script, and a policy that lets only those run and lets nothing be fetched.
type htmlAssets struct {
	Policy string
	Style  template.CSS
	Script template.JS
}

func assetsWith(style, script string) htmlAssets {
	style, script = baseStyle+style, placeScript+script
	policy := fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
		policyHash(style), policyHash(script))
	return htmlAssets{policy, template.CSS(style), template.JS(script)}
}

func policyHash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
