// Plug serves many MCP servers as one.
package main

import (
	"os"

	"mcplug/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args)) }
