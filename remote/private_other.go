//go:build !unix

package remote

import "os"

// Windows gives each user a temporary directory that others cannot access.
func isPrivate(os.FileInfo) bool { return true }
