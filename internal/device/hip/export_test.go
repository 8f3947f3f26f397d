package hip

import "unsafe"

const (
	PropertiesSize      = int64(unsafe.Sizeof(properties{}))
	PropertiesAlignment = int64(unsafe.Alignof(properties{}))
	ArchitectureOffset  = int64(unsafe.Offsetof(properties{}.architecture))
	ArchitectureSize    = int64(len(properties{}.architecture))
)

var CompilerFunctions = new(compiler).functions()
