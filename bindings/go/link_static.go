//go:build linux && !zarrplan_shared

package zarrplan

// pkg-config's own -lzarrplan picks the shared library, even with --static. Naming the archive
// first leaves that one unneeded, so the program cannot miss a library when it starts.

// #cgo LDFLAGS: -Wl,-Bstatic -lzarrplan -Wl,-Bdynamic -Wl,--as-needed
// #cgo pkg-config: --static zarrplan
import "C"
