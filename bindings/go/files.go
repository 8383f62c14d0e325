package zarrplan

import (
	"archive/zip"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"reflect"
	"slices"
)

// FS returns a read-only store of the files of a file system, such as an embed.FS or a zip.Reader.
// A file that can neither seek nor read at an offset is read from its start for each range.
//
// Of two entries with one name in a zip.Reader, the last counts, as in zarr-python. [fs.Sub] hides
// that one, so pass the reader itself, and give the folder as part of the array's path.
func FS(system fs.FS) Store {
	switch archive := system.(type) {
	case *zip.Reader:
		return files{lastEntries(archive)}
	case *zip.ReadCloser:
		return files{lastEntries(&archive.Reader)}
	}
	// The library keeps a folder's file open for a whole read, so that no writer comes in between.
	folder := reflect.ValueOf(system)
	if reflect.TypeOf(system) == reflect.TypeOf(os.DirFS(".")) &&
		folder.Kind() == reflect.String && folder.Len() > 0 {
		return readOnlyPlace{Dir(folder.String())}
	}
	return files{system}
}

type readOnlyPlace struct{ Store }

func lastEntries(archive *zip.Reader) *zip.Reader {
	last, seen := new(zip.Reader), map[string]bool{}
	for _, file := range slices.Backward(archive.File) {
		if !seen[file.Name] {
			last.File, seen[file.Name] = append(last.File, file), true
		}
	}
	return last
}

type files struct{ system fs.FS }

func (f files) Get(ctx context.Context, key string) ([]byte, error) {
	data, _, err := f.GetRange(ctx, key, 0, -1)
	return data, err
}

func (f files) GetRange(_ context.Context, key string, offset, size int64) ([]byte, int64, error) {
	return f.read(key, offset, size, noLimit)
}

func (f files) ListKeys(_ context.Context, prefix string) (keys []string, err error) {
	entries, err := fs.ReadDir(f.system, path.Clean(prefix))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if entry.IsDir() {
			keys = append(keys, prefix+entry.Name()+"/")
		} else {
			keys = append(keys, prefix+entry.Name())
		}
	}
	return keys, err
}

func (f files) read(key string, offset, size int64, limit sizeLimit) ([]byte, int64, error) {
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
	if err := limit.check("the object", count, 1); err != nil {
		return nil, -1, err
	}
	data := make([]byte, count)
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

// clampRange returns the part of a range that an object of some length has. Size -1 is all of it.
func clampRange(offset, size, length int64) (start, count int64) {
	if offset < 0 {
		offset += length
	}
	start = min(max(offset, 0), length)
	if size < 0 {
		return start, length - start
	}
	return start, min(size, length-start)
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
