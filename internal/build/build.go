// Package build names the version of this binary.
package build

// Version is stamped by the Makefile through the linker.
var Version = "dev"
