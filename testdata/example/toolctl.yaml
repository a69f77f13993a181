# The project that the Go examples open.
