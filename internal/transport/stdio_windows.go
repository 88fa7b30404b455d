package transport

import "os"

// Pollable returns the file as it is.
func Pollable(file *os.File) (polled *os.File, restore func()) { return file, func() {} }
