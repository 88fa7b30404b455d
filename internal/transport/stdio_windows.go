package transport

import "os"

func pollable(file *os.File) (polled *os.File, restore func()) { return file, func() {} }
