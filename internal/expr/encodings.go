package expr

import (
	"bytes"
	"compress/gzip"
	"crypto/md5"
	"crypto/rsa"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"
	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"golang.org/x/crypto/ssh"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
)

// maxUnzipped bounds what base64gunzip gives, and so what it must pay beforehand.
const maxUnzipped = 4 << 20

// digest is a hash, and how its sum is written.
type digest struct {
	start func() hash.Hash
	write func([]byte) string
}

// digests are functions of a string by these names, and of a file with "file" in front.
var digests = map[string]digest{
	"md5":          {md5.New, hex.EncodeToString},
	"sha1":         {sha1.New, hex.EncodeToString},
	"sha256":       {sha256.New, hex.EncodeToString},
	"sha512":       {sha512.New, hex.EncodeToString},
	"base64sha256": {sha256.New, base64.StdEncoding.EncodeToString},
	"base64sha512": {sha512.New, base64.StdEncoding.EncodeToString},
}

func (d digest) of(r io.Reader) (string, error) {
	sum := d.start()
	_, err := io.Copy(sum, r)
	return d.write(sum.Sum(nil)), err
}

func hasher(name string) function.Function {
	return textual(func(s string) (string, error) { return digests[name].of(strings.NewReader(s)) })
}

// textual makes a function from a string to a string.
func textual(change func(string) (string, error)) function.Function {
	return define(cty.String, func(args []cty.Value) (cty.Value, error) {
		return asText(change(args[0].AsString()))
	}, cty.String)
}

func asText(s string, err error) (cty.Value, error) {
	if err == nil && !utf8.ValidString(s) {
		err = errors.New("the result is not UTF-8 text")
	}
	return cty.StringVal(s), err
}

func fromBase64(s string) (string, error) {
	decoded, err := base64.StdEncoding.DecodeString(s)
	return string(decoded), err
}

func toGzip(s string) (string, error) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err := io.WriteString(w, s)
	// The flush adds an empty block. OpenTofu's result has it, and another text would be a change.
	err = errors.Join(err, w.Flush(), w.Close())
	return base64.StdEncoding.EncodeToString(zipped.Bytes()), err
}

func fromGzip(s string) (string, error) {
	r, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(s)))
	if err != nil {
		return "", err
	}
	plain, err := io.ReadAll(io.LimitReader(r, maxUnzipped+1))
	if len(plain) > maxUnzipped {
		return "", ErrBudget
	}
	return string(plain), err
}

// inCharset makes a function of a string and the name of a character set.
func inCharset(change func(string, encoding.Encoding) (string, error)) function.Function {
	return define(cty.String, func(args []cty.Value) (cty.Value, error) {
		charset, err := ianaindex.IANA.Encoding(args[1].AsString())
		if err != nil || charset == nil {
			return cty.NilVal, errors.New("that is not a supported IANA character set")
		}
		return asText(change(args[0].AsString(), charset))
	}, cty.String, cty.String)
}

func encodeText(s string, charset encoding.Encoding) (string, error) {
	encoded, err := charset.NewEncoder().String(s)
	return base64.StdEncoding.EncodeToString([]byte(encoded)), err
}

func decodeText(s string, charset encoding.Encoding) (string, error) {
	encoded, err := fromBase64(s)
	if err != nil {
		return "", err
	}
	decoded, err := charset.NewDecoder().String(encoded)
	if strings.ContainsRune(decoded, utf8.RuneError) {
		return "", errors.New("it holds symbols that the character set does not define")
	}
	return decoded, err
}

// yamlDecodeFunc has no type of its own, which cty would check by walking each alias anew.
var yamlDecodeFunc = define(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
	return ctyyaml.Standard.Unmarshal([]byte(args[0].AsString()), cty.DynamicPseudoType)
}, cty.String)

var rsaDecryptFunc = define(cty.String, func(args []cty.Value) (cty.Value, error) {
	sealed, err := fromBase64(args[0].AsString())
	if err != nil {
		return cty.NilVal, err
	}
	parsed, err := ssh.ParseRawPrivateKey([]byte(args[1].AsString()))
	key, ok := parsed.(*rsa.PrivateKey)
	if err != nil || !ok {
		return cty.NilVal, errors.New("the key must be a private RSA key in PEM, with no passphrase")
	}
	plain, err := rsa.DecryptPKCS1v15(nil, key, []byte(sealed)) //nolint:staticcheck // the function is defined by this padding
	return asText(string(plain), err)
}, cty.String, cty.String)

var uuidSpaces = map[string]uuid.UUID{"dns": uuid.NameSpaceDNS, "url": uuid.NameSpaceURL, "oid": uuid.NameSpaceOID, "x500": uuid.NameSpaceX500}

var uuidV5Func = define(cty.String, func(args []cty.Value) (_ cty.Value, err error) {
	space, named := uuidSpaces[args[0].AsString()]
	if !named {
		if space, err = uuid.Parse(args[0].AsString()); err != nil {
			return cty.NilVal, fmt.Errorf("the namespace must be dns, url, oid, x500 or a UUID: %w", err)
		}
	}
	return cty.StringVal(uuid.NewSHA1(space, []byte(args[1].AsString())).String()), nil
}, cty.String, cty.String)
