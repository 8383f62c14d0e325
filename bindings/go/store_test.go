package zarrplan

import (
	"archive/zip"
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
)

func zipped(system fs.FS) []byte {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	check(writer.AddFS(system))
	check(writer.Close())
	return archive.Bytes()
}

func unzipped(archive []byte) fs.FS {
	return must(zip.NewReader(bytes.NewReader(archive), int64(len(archive))))
}

// The files of a seekingFS cannot read at an offset.
type seekingFS struct{ fs.FS }

func (s seekingFS) Open(name string) (fs.File, error) {
	file, err := s.FS.Open(name)
	if err != nil {
		return nil, err
	}
	return struct {
		fs.File
		io.Seeker
	}{file, file.(io.Seeker)}, nil
}

func TestStores(t *testing.T) {
	system := fstest.MapFS{"a/b": {Data: []byte("0123456789")}}
	stores := map[string]Store{
		"memory": new(MemoryStore), "folder": Dir(filepath.Join(t.TempDir(), "new")),
		"map": FS(system), "seeking": FS(seekingFS{system}), "zip": FS(unzipped(zipped(system))),
	}
	for name, store := range stores {
		writable, _ := store.(WritableStore)
		if writable != nil {
			value := []byte("0123456789")
			check(writable.Put(ctx, "a/b", []byte("something longer than that")))
			check(writable.Put(ctx, "a/b", value))
			clear(value)
		}
		equal(t, name, string(must(store.Get(ctx, "a/b"))), "0123456789")
		for r, want := range map[ByteRange]string{
			{2, 3}: "234", {-3, 3}: "789", {8, 1 << 62}: "89", {11, 2}: "", {-12, 12}: "0123456789",
		} {
			data, length, err := store.GetRange(ctx, "a/b", r.Offset, r.Size)
			equal(t, name, []any{string(data), length, err}, []any{want, int64(10), nil})
		}
		failsWith(t, errOf(store.Get(ctx, "a/c")), fs.ErrNotExist)
		if writable != nil {
			check(writable.Delete(ctx, "a/b"))
			check(writable.Delete(ctx, "a/b"))
			_, _, err := store.GetRange(ctx, "a/b", 0, 1)
			failsWith(t, err, fs.ErrNotExist)
		}
	}
}

func TestFolderKeepsToItself(t *testing.T) {
	root := t.TempDir()
	store := Dir(filepath.Join(root, "store"))
	check(store.Put(ctx, "a/b", nil))
	for _, key := range []string{"../outside", filepath.Join(root, "outside"), ".", ""} {
		failsWith(t, store.Put(ctx, key, nil), ErrInvalidArgument)
		failsWith(t, store.Delete(ctx, key), ErrInvalidArgument)
	}
	equal(t, "a folder is replaced", store.Put(ctx, "a", nil) == nil, false)
	equal(t, "a folder is read", errOf(store.Get(ctx, "a")) == nil, false)
	equal(t, "entries", len(must(os.ReadDir(filepath.Join(root, "store")))), 1)
}

func TestArrayInAnArchive(t *testing.T) {
	memory, system := square(sharding("[2, 3]", bytesCodec)), fstest.MapFS{}
	for _, key := range memory.Keys() {
		system["inside/"+key] = &fstest.MapFile{Data: must(memory.Get(ctx, key))}
	}
	d := must(Open(ctx, FS(unzipped(zipped(system))), "inside", nil))
	equal(t, "all", must(Read[int32](ctx, d)), counting(144))
	equal(t, "cell", must(ReadCell[int32](ctx, d, 7, 9)), 93)
	failsWith(t, Write(ctx, d, counting(144)), ErrUnsupported, "read-only")
}

func TestArchiveChecksumIsVerified(t *testing.T) {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	must(must(writer.CreateHeader(&zip.FileHeader{Name: "key"})).Write([]byte("right")))
	check(writer.Close())
	damaged := bytes.Replace(archive.Bytes(), []byte("right"), []byte("wrong"), 1)
	failsWith(t, errOf(FS(unzipped(damaged)).Get(ctx, "key")), zip.ErrChecksum)
}
