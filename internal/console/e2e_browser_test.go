//go:build e2e

package console_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"mcplug/internal/e2e/chromium"
	"mcplug/internal/mcptest"
)

// A browser is a tab of Chromium that has opened a console's link.
type browser struct {
	t      *testing.T
	ctx    context.Context
	origin string
}

func startBrowser(t *testing.T, link string) browser {
	b := browser{t: t, ctx: chromium.Start(t, 4*mcptest.Patience)}
	b.origin, _, _ = strings.Cut(link, "/enter")
	b.do(chromedp.EmulateViewport(1280, 800))
	// A script's error and a breach of the content policy both end up in the browser's console.
	messages, ended := chromedp.Console(b.ctx), make(chan struct{})
	go func() {
		defer close(ended)
		for message, err := range messages {
			if text := fmt.Sprint(message); err == nil && !strings.HasPrefix(text, "info:") && !strings.Contains(text, "status of 422") {
				t.Errorf("the browser logged %s", text)
			}
		}
	}()
	t.Cleanup(func() {
		if t.Failed() {
			text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("location.href + document.body.innerText"))
			t.Log(text)
		}
		_ = chromedp.Cancel(b.ctx)
		<-ended
	})
	b.do(chromedp.Navigate(link))
	b.await(`location.pathname == "/servers" && document.querySelector("main")`)
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// is reports whether an expression is true. One that throws, as on a page that is still loading, is not.
func (b browser) is(expression string) bool {
	yes, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+expression+")"))
	return yes
}

func (b browser) await(expression string) {
	b.t.Helper()
	mcptest.Eventually(b.t, expression, func() bool { return b.is(expression) })
}

// find is an expression for the first element that matches a selector and holds a text.
func find(selector, text string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%s)].find(e => e.textContent.includes(%s))`, mcptest.Quote(selector), mcptest.Quote(text))
}

func (b browser) see(selector, text string) {
	b.t.Helper()
	b.await(find(selector, text))
}

// click uses the mouse, once the element is where a click would reach it.
func (b browser) click(selector, text string) {
	b.t.Helper()
	var at []float64
	mcptest.Eventually(b.t, selector+" "+text+" can be clicked", func() bool {
		at, _ = chromedp.Run(b.ctx, chromedp.Evaluate[[]float64](`(e => {
			e.scrollIntoView({block: "center"});
			const r = e.getBoundingClientRect(), at = [r.x + r.width / 2, r.y + r.height / 2];
			return e.contains(document.elementFromPoint(...at)) && !e.ariaBusy ? at : [];
		})(`+find(selector, text)+`)`))
		return len(at) == 2
	})
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

// fill types over what a field holds.
func (b browser) fill(selector, text string) {
	b.t.Helper()
	b.click(selector, "")
	b.await(`(document.activeElement.select(), true)`)
	b.do(chromedp.KeyEvent(text))
}

// look checks that the page fits a wide and a narrow window in both themes. With -artifacts, it keeps their screenshots.
func (b browser) look(name string) {
	b.t.Helper()
	for _, width := range []int64{380, 1280} {
		b.do(chromedp.EmulateViewport(width, 800))
		if b.is(`document.documentElement.scrollWidth > innerWidth`) {
			b.t.Errorf("%s is wider than %d pixels", name, width)
		}
		for scheme, paper := range map[string]string{"light": "rgb(246, 246, 244)", "dark": "rgb(17, 19, 21)"} {
			must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}))
			b.await(`getComputedStyle(document.body).backgroundColor == "` + paper + `"`)
			if flag.Lookup("test.artifacts").Value.String() == "true" {
				file := filepath.Join(b.t.ArtifactDir(), fmt.Sprintf("%s-%d-%s.png", name, width, scheme))
				must(0, os.WriteFile(file, must(chromedp.Run(b.ctx, chromedp.FullScreenshot(100))), 0o600))
			}
		}
	}
	if b.is(`[...document.querySelectorAll("button, a, input:not([type=hidden]), select, textarea")].some(e => !(e.textContent.trim() || e.ariaLabel || e.labels?.length || e.closest("dialog")))`) {
		b.t.Errorf("%s has a control with no name", name)
	}
}

// visit loads a page, and looks at it.
func (b browser) visit(name, path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.origin + path))
	b.see("main", "")
	if b.is(find("h1", "cannot be shown")) {
		b.t.Errorf("%s cannot be shown", path)
	}
	b.look(name)
}
