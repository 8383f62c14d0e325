package zarrplan

import "context"

// Store holds objects by key, such as "images/c/1/23". Several goroutines call its methods at once.
// An object that is not stored is an error that matches [fs.ErrNotExist]. The caller does not
// change the bytes that it is given.
//
// Datasets that are opened on one store, or on equal values of it, take turns on each object.
type Store interface {
	// Get returns a whole object.
	Get(ctx context.Context, key string) ([]byte, error)
	// GetRange returns size bytes from offset, or those of them that the object has. A negative
	// offset is -size, and asks for the object's last bytes. The whole object's length, which may
	// be -1 for unknown, shows up damage that the range does not.
	GetRange(ctx context.Context, key string, offset, size int64) (data []byte, length int64, err error)
}

// WritableStore is a [Store] that [Write] can change.
type WritableStore interface {
	Store
	// Put replaces an object, wholly or not at all. It may keep the value.
	Put(ctx context.Context, key string, value []byte) error
	// Delete removes an object. It is no error if there is none.
	Delete(ctx context.Context, key string) error
}

// ListingStore is a [Store] of yours that can serve [List], [Keys] and [Delete]. The built-in stores
// list without this method.
type ListingStore interface {
	Store
	// ListKeys returns the whole keys that start with prefix, which is empty or ends with "/". The
	// keys of a deeper folder may be given as that folder, ending with "/".
	ListKeys(ctx context.Context, prefix string) ([]string, error)
}

// VersionedStore is a [Store] of yours that tells when an object has changed. Its chunks are cached,
// and a read never mixes two versions of an object, whichever program replaces it.
type VersionedStore interface {
	Store
	// GetVersioned is called in place of Get, with a size of -1, and of GetRange. The version is text
	// that changes whenever the object does, such as an ETag.
	GetVersioned(ctx context.Context, key string, offset, size int64) (
		data []byte, length int64, version string, err error)
}
