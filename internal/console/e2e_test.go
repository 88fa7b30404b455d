//go:build e2e

package console_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"mcplug/internal/mcptest"
)

const (
	markup = `<img src=x onerror="document.title='ran'"><b id="injected">Sends a message</b>`
	// dot is a PNG of one pixel.
	dot = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)

func TestAnOwnerInChromium(t *testing.T) {
	srv := mcptest.Serve(t, mcptest.ServerSpec{Transport: mcptest.HTTP, Tools: []string{
		mcptest.Tool("spare"), mcptest.Tool("raw"), mcptest.Tool("hold"),
		`{"name":"send","description":` + mcptest.Quote(markup) + `,"inputSchema":{"type":"object","required":["text"],"properties":{
			"text":{"type":"string","description":"What to say"},"thread":{"type":"integer"},"urgent":{"type":"boolean","default":false}}}}`,
	}})
	home := newHome(t, nil)
	home.RunHTTP()
	b := startBrowser(t, runUI(t, home))
	for _, page := range []string{"clients", "activity", "debugger", "approvals", "add", "servers"} {
		b.visit("empty-"+page, "/"+page)
	}

	t.Log("add a server")
	b.click("a", "Choose a server")
	b.click(".tile", "A hosted server")
	b.fill("[name=name]", "chat")
	b.fill("[name=headers]", "no colon")
	b.fill("[name=url]", srv.URL+"\r")
	b.see("[name=headers] + .problem", "line 1")
	b.look("add-form")
	b.fill("[name=headers]", "X-Team: blue")
	b.click("button", "Add")
	b.see("h1", "Running")
	client := mcptest.Dial(t, home.URL, mcptest.ClientSpec{})

	t.Log("see markup stay text")
	b.see(".tool summary", markup)
	if b.is(`document.querySelector("#injected, main img") || document.title == "ran"`) {
		t.Error("a description became markup")
	}

	t.Log("switch a tool off, by keyboard")
	if !slices.Contains(client.Tools(), "chat_spare") {
		t.Fatalf("the client has %v", client.Tools())
	}
	const spare = `[aria-label="Offer spare"]`
	b.do(chromedp.Focus(chromedp.CSS(spare)), chromedp.KeyEvent(" "))
	b.see(spare+"[aria-checked=false]:focus", "")
	if slices.Contains(client.Tools(), "chat_spare") {
		t.Errorf("the client still has %v", client.Tools())
	}
	b.look("server-tools")

	t.Log("call a tool in the debugger")
	b.click("nav a", "Debugger")
	b.see(".picker", "chat_raw")
	b.do(chromedp.KeyEvent("/"))
	b.see("[name=q]:focus", "")
	b.fill("[name=q]", "message")
	b.await(`document.querySelectorAll(".picker a").length == 1`)
	b.click(".picker a", "chat_send")
	b.fill("[data-argument=text]", `a "needle"`)
	b.fill("[data-argument=thread]", "12345678901234567890")
	b.click("button", "Call")
	b.see("#result", "12345678901234567890")
	if sent := srv.Await("tools/call").Get("params.arguments|@ugly").Raw; sent != `{"text":"a \"needle\"","thread":12345678901234567890}` {
		t.Errorf("the server got %s", sent)
	}
	b.look("debugger")
	b.do(chromedp.Navigate(b.origin + "/debugger?server=chat&tool=raw"))
	b.click("label", "JSON")
	b.fill("[name=arguments]", `{"result":{"content":[{"type":"image","mimeType":"image/png","data":"`+dot+`"}]}}`)
	b.click("button", "Call")
	b.await(`document.querySelector("#result img")?.naturalWidth == 1`)

	t.Log("find the call in Activity, and replay it")
	b.click("nav a", "Activity")
	b.see(".log", "raw")
	b.fill("[name=q]", "needle")
	b.await(`document.querySelectorAll("a.log-row").length == 1`)
	b.click(".chart a", "")
	b.see(".chosen", "–")
	b.click("a.log-row", "send")
	b.see(".record", "chat_send")
	b.look("activity-open")
	b.click("a", "Replay")
	b.await(`document.querySelector("[data-argument=thread]")?.value == "12345678901234567890"`)

	t.Log("stop a call that appears while the page is open")
	b.click("nav a", "Activity")
	b.see("#live", "Live")
	held := client.Start("tools/call", `{"name":"chat_hold"}`)
	b.click("a.log-row", "Running")
	b.click("button", "Stop")
	held.Wait()
	b.see("[aria-expanded=true]", "Error")

	t.Log("approve a write to the SQLite sample")
	db := must(sql.Open("sqlite", filepath.Join(home.Dir, "shop.db")))
	defer db.Close()
	must(db.Exec(string(must(os.ReadFile("../../examples/demo/shop.sql")))))
	b.do(chromedp.Navigate(b.origin + "/add?adapter=sqlite"))
	b.fill("[name=name]", "shop")
	b.fill("[name=dsn]", "shop.db\r")
	b.see(".tool", "query")
	for _, answer := range []struct {
		button string
		stock  int
	}{{"Don't run", 0}, {"Allow once", 40}} {
		write := client.Start("tools/call", `{"name":"shop_query","arguments":{"sql":"UPDATE products SET stock = 40 WHERE id = 4"}}`)
		b.see(".question", "UPDATE products SET stock = 40 WHERE id = 4")
		b.await(`document.title.startsWith("(1)") && /\d+ s left/.test(document.querySelector(".countdown").textContent)`)
		b.look("question-" + strings.Fields(answer.button)[1])
		b.click(".question button", answer.button)
		write.Wait()
		var stock int
		if must(0, db.QueryRow(`SELECT stock FROM products WHERE id = 4`).Scan(&stock)); stock != answer.stock {
			t.Errorf("after %q the stock is %d", answer.button, stock)
		}
		b.await(`!document.querySelector(".question") && !document.title.startsWith("(")`)
		b.click("nav a", "Approvals")
	}

	t.Log("a question that takes another's place cannot be answered at once")
	client.Start("tools/call", `{"name":"shop_query","arguments":{"sql":"DELETE FROM products WHERE id = 1"}}`)
	b.see(".question", "id = 1")
	second := client.Start("tools/call", `{"name":"shop_query","arguments":{"sql":"DELETE FROM products WHERE id = 2"}}`)
	b.see(".question", "id = 2")
	b.await(`document.querySelector("#questions").getAnimations({subtree: true}).length == 0`)
	b.await(`(addEventListener("animationend", (e) => window.held = e.animationName == "arm" && e.elapsedTime > 0.5), true)`)
	b.click(".question button", "Don't run")
	b.await(`window.held`)
	b.click(".question button", "Don't run")
	second.Wait()

	t.Log("keep what was typed, and an editor's change")
	b.do(chromedp.Navigate(b.origin + "/server?name=shop&tab=settings"))
	b.fill("[name=entry]", `{"adapter":"sqlite","dsn":"typed.db"}`)
	home.WriteConfig(strings.Replace(configOf(home), `"shop.db"`, `"shop.db", "description": "From an editor"`, 1))
	b.see(".title", "From an editor")
	b.click("button", "Save")
	b.see(".problem", "changed while you were editing")
	b.await(`document.querySelector("[name=entry]").value.includes("typed.db")`)
	b.look("server-settings")
	b.click("button", "Reset")
	b.await(`document.querySelector("[name=entry]").value.includes("From an editor")`)

	t.Log("see a menu that has the focus follow the file")
	b.click("nav a", "Policy")
	b.await(`(document.querySelector("[name=mode]").focus(), true)`)
	home.WriteConfig(strings.NewReplacer("From an editor", "Edited again", `"read-only"`, `"write"`).Replace(configOf(home)))
	b.see(".title", "Edited again")
	if !b.is(`document.querySelector("[name=mode]").value == "write"`) {
		t.Error("saving the form would undo the editor's change")
	}

	t.Log("see a bad pattern named beside its list")
	b.fill(`[id="rule:deny"] input`, "DROP \\\r")
	b.see(`[id="rules:deny"] .problem`, "lone backslash")
	b.look("server-policy")
	b.fill(`[id="rule:deny"] input`, "DROP *\r")
	b.see(`[id="rules:deny"] .rule`, "DROP *")
	b.await(`document.querySelector('[id="rule:deny"] input').value == "" && !document.querySelector(".problem")`)

	t.Log("a double click removes one rule, and not the one that takes its place")
	b.fill(`[id="rule:deny"] input`, "ALTER *\r")
	b.see(`[id="rules:deny"] .rule`, "ALTER *")
	const remove = `[id="rules:deny"] .rule button`
	b.click(remove, "")
	b.await(`document.querySelectorAll('` + remove + `').length == 1`)
	b.await(`(window.second = ` + find(remove, "") + `, second.dispatchEvent(new MouseEvent("click", {bubbles: true, detail: 2})))`)
	b.await(`!second.ariaBusy`)
	holds(t, configOf(home), "ALTER *")

	t.Log("make an endpoint, and remove it")
	b.do(chromedp.Navigate(b.origin + "/endpoint"))
	b.click("label", "shop")
	b.fill("[name=name]", "analyst\r")
	b.click("button", "Show")
	b.see("#private-url", home.URL+"/")
	b.look("endpoint")
	b.click("button", "Remove")
	b.click("dialog button", "Remove")
	b.see("#servers", "shop")
	lacks(t, configOf(home), "analyst")

	for _, page := range []string{"servers", "clients", "activity"} {
		b.visit(page, "/"+page)
	}
}
