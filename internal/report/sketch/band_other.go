//go:build !amd64 || purego

package sketch

func addMany(_, _ band) (done int) { return 0 }
