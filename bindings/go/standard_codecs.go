package zarrplan

import (
	"bytes"
	"cmp"
	"compress/bzip2"
	"compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/adler32"
	"hash/crc32"
	"io"
	"slices"
	"sync"
)

// standardCodecs returns those of Go's standard library, by their names in v2 and in v3.
func standardCodecs(limit sizeLimit) Codecs {
	codecs := Codecs{}
	for name, create := range (Codecs{
		"gzip":    deflateCodec(limit, gzip.NewWriterLevel, &gzipReaders, resetGzip),
		"zlib":    deflateCodec(limit, zlib.NewWriterLevel, &zlibReaders, resetZlib),
		"bz2":     bzip2Codec(limit),
		"crc32c":  checksumCodec(crc32c, "end"),
		"crc32":   checksumCodec(crc32.ChecksumIEEE, "start"),
		"adler32": checksumCodec(adler32.Checksum, "start"),
	}) {
		codecs[name], codecs["numcodecs."+name] = create, create
	}
	return codecs
}

// Making a reader or a writer costs more than a small chunk does.
var gzipReaders, zlibReaders sync.Pool

func resetGzip(old any, source io.Reader) (io.Reader, error) {
	if reader, ok := old.(*gzip.Reader); ok {
		return reader, reader.Reset(source)
	}
	return gzip.NewReader(source)
}

func resetZlib(old any, source io.Reader) (io.Reader, error) {
	if reader, ok := old.(zlib.Resetter); ok {
		return old.(io.Reader), reader.Reset(source, nil)
	}
	return zlib.NewReader(source)
}

type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

func deflateCodec[W compressor](
	limit sizeLimit, newWriter func(io.Writer, int) (W, error),
	readers *sync.Pool, reset func(old any, source io.Reader) (io.Reader, error),
) func([]byte) (Codec, error) {
	decode := func(dst, src []byte) ([]byte, error) {
		reader, err := reset(readers.Get(), bytes.NewReader(src))
		if err != nil {
			return nil, err
		}
		defer readers.Put(reader)
		return expand(dst, reader, limit)
	}
	return func(configuration []byte) (Codec, error) {
		settings := struct{ Level int }{gzip.DefaultCompression}
		var writers sync.Pool
		encode := func(src []byte) (_ []byte, err error) {
			var encoded bytes.Buffer
			writer, reused := writers.Get().(W)
			if reused {
				writer.Reset(&encoded)
			} else if writer, err = newWriter(&encoded, settings.Level); err != nil {
				return nil, err
			}
			defer writers.Put(writer)
			_, err = writer.Write(src)
			err = cmp.Or(err, writer.Close())
			return encoded.Bytes(), err
		}
		return Codec{decode, encode}, json.Unmarshal(configuration, &settings)
	}
}

func bzip2Codec(limit sizeLimit) func([]byte) (Codec, error) {
	return func([]byte) (Codec, error) {
		return Codec{Decode: func(dst, src []byte) ([]byte, error) {
			return expand(dst, bzip2.NewReader(bytes.NewReader(src)), limit)
		}}, nil
	}
}

// expand reads a stream to its end, where its checksum is verified, unless it gives too much.
func expand(dst []byte, reader io.Reader, limit sizeLimit) ([]byte, error) {
	if dst == nil {
		data, err := io.ReadAll(io.LimitReader(reader, int64(min(limit, noLimit-1))+1))
		return data, cmp.Or(err, limit.check("the result so far", int64(len(data))))
	}
	if size, err := io.ReadFull(reader, dst); err != nil {
		return nil, fmt.Errorf("after %d of %d bytes: %w", size, len(dst), err)
	}
	extra, err := io.Copy(io.Discard, io.LimitReader(reader, 1))
	if extra > 0 {
		return nil, fmt.Errorf("it holds more than %d bytes", len(dst))
	}
	return dst, err
}

func crc32c(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

func checksumCodec(sum func([]byte) uint32, location string) func([]byte) (Codec, error) {
	const size = 4
	return func(configuration []byte) (Codec, error) {
		settings := struct{ Location string }{location}
		if err := json.Unmarshal(configuration, &settings); err != nil {
			return Codec{}, err
		}
		atEnd := settings.Location == "end"
		if !atEnd && settings.Location != "start" {
			return Codec{}, fmt.Errorf(`the location %q is not "start" or "end"`, settings.Location)
		}
		decode := func(_, src []byte) ([]byte, error) {
			if len(src) < size {
				return nil, fmt.Errorf("%d bytes hold no checksum", len(src))
			}
			stored, data := src[:size], src[size:]
			if atEnd {
				data, stored = src[:len(src)-size], src[len(src)-size:]
			}
			if want, got := binary.LittleEndian.Uint32(stored), sum(data); got != want {
				return nil, fmt.Errorf("the checksum is %08x, but %08x is stored", got, want)
			}
			return data, nil
		}
		encode := func(src []byte) ([]byte, error) {
			checksum := binary.LittleEndian.AppendUint32(nil, sum(src))
			if atEnd {
				return slices.Concat(src, checksum), nil
			}
			return slices.Concat(checksum, src), nil
		}
		return Codec{decode, encode}, nil
	}
}
