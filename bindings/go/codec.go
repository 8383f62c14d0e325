package zarrplan

import "fmt"

// Codec turns bytes into other bytes, and back. Several goroutines call its functions at once.
// They must not change or keep src, but may return part of it.
type Codec struct {
	// Decode undoes Encode. Where the result's size is known, dst has that length, and decoding into
	// it saves a copy; otherwise dst is nil. It must not be kept.
	Decode func(dst, src []byte) ([]byte, error)
	// Encode returns bytes that are then the caller's. It is nil for a codec that only decodes.
	Encode func(src []byte) ([]byte, error)
}

// Codecs makes codecs by their names in the metadata, each from its configuration, a JSON object.
type Codecs map[string]func(configuration []byte) (Codec, error)

// A chain is the codecs of one level of a layout, in the order in which they encode.
type chain []namedCodec

type namedCodec struct {
	Codec
	name string
}

func newChain(declared []Extension, known Codecs) (chain, error) {
	var codecs chain
	for _, extension := range declared {
		create := known[extension.Name]
		if create == nil {
			return nil, errorf(ErrUnsupported,
				"the codec %q is unknown: add it to Options.Codecs", extension.Name)
		}
		codec, err := create([]byte(extension.Configuration))
		if err != nil {
			return nil, causedBy(err, ErrParse, "the configuration of the codec %q", extension.Name)
		}
		if codec.Decode == nil {
			return nil, errorf(ErrInvalidArgument, "the codec %q has no Decode", extension.Name)
		}
		codecs = append(codecs, namedCodec{codec, extension.Name})
	}
	return codecs, nil
}

// decode undoes the chain. Only the last codec's result has a known size, so only it gets dst.
func (c chain) decode(key string, dst, data []byte) (_ []byte, err error) {
	for i := len(c) - 1; i >= 0; i-- {
		var to []byte
		if i == 0 {
			to = dst
		}
		if data, err = c[i].Decode(to, data); err != nil {
			return nil, causedBy(err, ErrParse, "decoding %q with %s", key, c[i].name)
		}
	}
	return notNil(data), nil
}

func (c chain) encode(key string, data []byte) (_ []byte, err error) {
	for _, codec := range c {
		if data, err = codec.Encode(data); err != nil {
			return nil, fmt.Errorf("zarrplan: encoding %q with %s: %w", key, codec.name, err)
		}
	}
	return notNil(data), nil
}

// notNil keeps empty bytes apart from nil, which in transfers stands for what is not stored.
func notNil(data []byte) []byte {
	if data == nil {
		return []byte{}
	}
	return data
}
