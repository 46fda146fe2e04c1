//go:build !unix

package scratch

func startCleanupProcess(string) (stopCleanupProcess func()) { return func() {} }
