//go:build !linux || zarrplan_shared

package zarrplan

// #cgo pkg-config: zarrplan
import "C"
