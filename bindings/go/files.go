package zarrplan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// FS returns a read-only store of the files of a file system, such as an embed.FS or a zip.Reader.
// A file that can neither seek nor read at an offset is read from its start for each range.
func FS(system fs.FS) Store { return files{system} }

// Dir returns a store of the files under a folder, which is made when it is first written to. A
// file is replaced by renaming, so no reader sees half of one. Nothing is synced to the disk.
func Dir(path string) WritableStore {
	path = filepath.Clean(path)
	return directory{files{os.DirFS(path)}, path}
}

// A placingStore can put bytes where its caller wants them, which saves an allocation or a copy.
// No exported type is one: a type that embedded it would have its own Get passed over.
type placingStore interface {
	getAt(key string, offset, size int64, to place) ([]byte, int64, error)
}

type files struct{ system fs.FS }

func (f files) Get(ctx context.Context, key string) ([]byte, error) {
	data, _, err := f.GetRange(ctx, key, 0, -1)
	return data, err
}

func (f files) GetRange(_ context.Context, key string, offset, size int64) ([]byte, int64, error) {
	return f.getAt(key, offset, size, place{limit: noLimit})
}

func (f files) getAt(key string, offset, size int64, to place) ([]byte, int64, error) {
	file, err := f.system.Open(key)
	if err != nil {
		return nil, -1, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, -1, err
	}
	if info.IsDir() {
		return nil, -1, errors.New("it is a folder")
	}
	start, count := clampRange(offset, size, info.Size())
	data, err := to.room("the object", count)
	if err != nil {
		return nil, -1, err
	}
	reader, err := readerFrom(file, start, count)
	if err == nil {
		_, err = io.ReadFull(reader, data)
	}
	if err == nil && start+count == info.Size() {
		// An archive reports a wrong checksum in place of the end of the file.
		_, err = io.Copy(io.Discard, io.LimitReader(reader, 1))
	}
	return data, info.Size(), err
}

func readerFrom(file fs.File, start, count int64) (io.Reader, error) {
	switch able := file.(type) {
	case io.ReaderAt:
		return io.NewSectionReader(able, start, count), nil
	case io.Seeker:
		_, err := able.Seek(start, io.SeekStart)
		return file, err
	}
	_, err := io.CopyN(io.Discard, file, start)
	return file, err
}

type directory struct {
	files
	root string
}

func (d directory) path(key string) (string, error) {
	local, err := filepath.Localize(key)
	if err != nil || local == "." {
		return "", errorf(ErrInvalidArgument, "the key %q names no file inside %s", key, d.root)
	}
	return filepath.Join(d.root, local), nil
}

func (d directory) Put(_ context.Context, key string, value []byte) error {
	path, err := d.path(key)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	// Not os.CreateTemp, whose files only their owner can read.
	partial := filepath.Join(filepath.Dir(path), fmt.Sprintf(".%016x.partial", rand.Uint64()))
	file, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(value)
	if err = cmp.Or(err, file.Close()); err == nil {
		err = os.Rename(partial, path)
	}
	if err != nil {
		os.Remove(partial)
	}
	return err
}

func (d directory) Delete(_ context.Context, key string) error {
	path, err := d.path(key)
	if err != nil {
		return err
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
