package zarrplan

import (
	"archive/zip"
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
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

func TestLastEntryOfAnArchiveCounts(t *testing.T) {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for _, entry := range [][2]string{
		{"zarr.json", string(v3("[3]", "[3]", bytesCodec))}, {"c/0", "old"}, {"c/0", "new"},
	} {
		must(must(writer.Create(entry[0])).Write([]byte(entry[1])))
	}
	check(writer.Close())
	path := filepath.Join(t.TempDir(), "array.zip")
	check(os.WriteFile(path, archive.Bytes(), 0o666))
	file := must(zip.OpenReader(path))
	defer file.Close()
	for _, store := range []Store{FS(unzipped(archive.Bytes())), FS(file), At(path)} {
		equal(t, "cells", string(must(Read[byte](ctx, open(store)))), "new")
		equal(t, "keys", must(Keys(ctx, store, "")), []string{"c/0", "zarr.json"})
		failsWith(t, Write(ctx, open(store), []byte("abc")), ErrUnsupported)
	}
}

// serveHTTP answers requests from a store, and stalls on one key. Package http is slow to compile.
func serveHTTP(t *testing.T, store Store, stalling string, stalled chan<- struct{}) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	answer := func(connection net.Conn) {
		defer connection.Close()
		for lines := bufio.NewScanner(connection); lines.Scan(); {
			key, _, _ := strings.Cut(strings.Fields(lines.Text())[1][1:], "?")
			for lines.Scan() && lines.Text() != "" {
			}
			if data, err := store.Get(ctx, key); key == stalling {
				close(stalled)
			} else if err != nil {
				fmt.Fprint(connection, "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n")
			} else {
				fmt.Fprintf(connection, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(data), data)
			}
		}
	}
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			go answer(connection)
		}
	}()
	return "http://" + listener.Addr().String()
}

func TestURL(t *testing.T) {
	store, stalled := new(MemoryStore), make(chan struct{})
	spec := Spec{DataType: "int32", Shape: ints{8}, Chunks: ints{4}}
	check(Write(ctx, must(Create(ctx, store, "a", spec, nil)), counting(8)))
	address := serveHTTP(t, store, "a/c/1", stalled)
	d := must(Open(ctx, At(address+"?token=secret"), "a", nil))
	defer d.Close()
	equal(t, "cells", must(Read[int32](ctx, d, Range(0, 4))), counting(4))
	message := errOf(Read[int8](ctx, d)).Error()
	equal(t, message, strings.Contains(message, address+"/a") && !strings.Contains(message, "secret"), true)

	cancelled, cancel := context.WithCancel(ctx)
	go func() { <-stalled; cancel() }()
	equal(t, "error", errOf(Read[int32](cancelled, d)), context.Canceled)
}

func TestErrorsOfTheSystem(t *testing.T) {
	root := t.TempDir()
	check(os.Symlink("loop", filepath.Join(root, "loop")))
	check(os.Symlink("nothing", filepath.Join(root, "dangling")))
	failsWith(t, errOf(Dir(root).Get(ctx, "loop")), syscall.ELOOP, root)
	err := errOf(Dir(root).Get(ctx, "dangling"))
	equal(t, "failed, and is not absent", errors.Is(err, ErrIO) && !errors.Is(err, fs.ErrNotExist), true)
}

// A shiftedStore embeds a built-in store, but has its chunks under other keys.
type shiftedStore struct{ MemoryStore }

func (s *shiftedStore) Get(ctx context.Context, key string) ([]byte, error) {
	return s.MemoryStore.Get(ctx, strings.Replace(key, "c/", "chunks/", 1))
}

func TestAStoreThatEmbedsOursIsCalled(t *testing.T) {
	var store shiftedStore
	check(store.Put(ctx, "zarr.json", v3("[4]", "[4]", bytesCodec)))
	check(store.Put(ctx, "chunks/0", []byte("mine")))
	equal(t, "cells", string(must(Read[byte](ctx, open(&store)))), "mine")
}

// A versionedStore has each object's own bytes as its version.
type versionedStore struct{ *MemoryStore }

func (s versionedStore) GetVersioned(
	ctx context.Context, key string, offset, size int64,
) ([]byte, int64, string, error) {
	whole, _ := s.Get(ctx, key)
	data, length, err := s.GetRange(ctx, key, offset, size)
	return data, length, "\x00" + string(whole), err
}

func TestAStoreOfTheUsersOptsInToTheCache(t *testing.T) {
	memory := storeOf(v3("[64]", "[64]", bytesCodec+`, {"name": "own"}`))
	for name, c := range map[string]struct {
		store    Store
		options  Options
		isCached bool
	}{
		"plain":      {struct{ WritableStore }{memory}, Options{}, false},
		"unchanging": {struct{ WritableStore }{memory}, Options{Unchanging: true}, true},
		"versions":   {versionedStore{memory}, Options{}, true},
		"no room":    {versionedStore{memory}, Options{CacheSize: -1}, false},
	} {
		check(memory.Put(ctx, "c/0", make([]byte, 64)))
		decodes := 0
		c.options.Codecs = only("own", Codec{Decode: func(_, src []byte) ([]byte, error) { decodes++; return src, nil }})
		d := must(Open(ctx, c.store, "", &c.options))
		for i := range int64(8) {
			equal(t, name, must(ReadCell[byte](ctx, d, i)), 0)
		}
		equal(t, name, decodes <= 2, c.isCached)
		if check(memory.Put(ctx, "c/0", bytes.Repeat([]byte{1}, 64))); !c.options.Unchanging {
			equal(t, name, must(ReadCell[byte](ctx, d, 0)), 1)
		}
		check(d.Close())
	}
}

func TestClosingReleasesTheStore(t *testing.T) {
	store := &struct{ WritableStore }{square(bytesCodec)}
	d := open(store)
	view := must(d.View(must(d.Select(NumPy, Index(1)))))
	check(d.Close())
	equal(t, "cell", must(ReadCell[int32](ctx, view, 2)), 14)
	check(view.Close())
	_, isHeld := sharedStores.Load(store)
	equal(t, "is held", isHeld, false)
}

func TestArchiveChecksumIsVerified(t *testing.T) {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	must(must(writer.CreateHeader(&zip.FileHeader{Name: "key"})).Write([]byte("right")))
	check(writer.Close())
	damaged := bytes.Replace(archive.Bytes(), []byte("right"), []byte("wrong"), 1)
	failsWith(t, errOf(FS(unzipped(damaged)).Get(ctx, "key")), zip.ErrChecksum)
}
