package zarrplan

/*
#include <zarrplan.h>

#define NEEDED_MAJOR 0
#define NEEDED_MINOR 2
#if ZARRPLAN_VERSION_MAJOR != NEEDED_MAJOR || ZARRPLAN_VERSION_MINOR < NEEDED_MINOR
#error "install zarrplan 0.2 or a later 0.x, and put its lib/pkgconfig first in PKG_CONFIG_PATH"
#endif
*/
import "C"

import "fmt"

// Version returns the version of the C library in use, as "major.minor.patch".
func Version() string { return C.GoString(C.zarrplan_version()) }

// The shared library that a program starts with need not be the one it was built against.
var errLinkedVersion = checkVersion(Version())

func checkVersion(version string) error {
	var major, minor int
	_, err := fmt.Sscanf(version, "%d.%d", &major, &minor)
	if err == nil && major == C.NEEDED_MAJOR && minor >= C.NEEDED_MINOR {
		return nil
	}
	return errorf(ErrVersion, "the library is version %s: install zarrplan %d.%d or a later "+
		"%[2]d.x, and put its lib folder first on the loader's path (LD_LIBRARY_PATH on Linux)",
		version, C.NEEDED_MAJOR, C.NEEDED_MINOR)
}
