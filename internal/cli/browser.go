package cli

import (
	"os"
	"runtime"

	"github.com/pkg/browser"
	"github.com/urfave/cli/v3"
)

func noOpenFlag() cli.Flag {
	return &cli.BoolFlag{Name: "no-open", Usage: "print the link without opening a browser"}
}

// openBrowser tries to show a link that has been printed.
func openBrowser(cmd *cli.Command, link string) {
	// With no desktop, an opener would start a text browser on our terminal.
	desktop := runtime.GOOS == "darwin" || runtime.GOOS == "windows" || os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY")+os.Getenv("BROWSER") != ""
	if desktop && !cmd.Bool("no-open") {
		browser.Stdout, browser.Stderr = nil, nil
		go func() { _ = browser.OpenURL(link) }() // some openers wait for the browser
	}
}
