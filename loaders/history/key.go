package history

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"toolctl/definitions"
	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/internal/database"
)

// keyFile is where the key is kept if no variable has it, from the project's root.
const keyFile = ".toolctl/history.key"

// NoKey is why a run with values to seal cannot be undone, if there is no key and none can be made.
const NoKey = "it wrote hidden columns or secrets, and with a store on PostgreSQL those are recorded only if " + definitions.HistoryKeyVariable + " is set"

// Key seals what only an undo may read. It is never in the store. It is safe for concurrent use.
type Key struct {
	given string // the variable's value
	path  string
	// isLocal reports whether the store is a file. If it is not, a key file would be one that nobody else has.
	isLocal func() bool

	mutex  sync.Mutex
	cipher cipher.AEAD // nil until there is a key
	name   string      // tells it from other keys
}

// NewKey reads nothing.
func NewKey(root string, variables definitions.Variables, storeIsLocal func() bool) *Key {
	given, _ := variables.Lookup(definitions.HistoryKeyVariable)
	return &Key{given: given, path: filepath.Join(root, keyFile), isLocal: sync.OnceValue(storeIsLocal)}
}

// CanSeal reports whether there is a key, or one will be made.
func (k *Key) CanSeal() bool { return k.given != "" || k.isLocal() }

// WhyNot says why values that were sealed with the key of this name cannot be opened, or returns "".
func (k *Key) WhyNot(name string) string {
	if name == "" || k.load(false) == nil && k.name == name {
		return ""
	}
	return "its hidden columns or secrets are sealed with a key that is not in " + definitions.HistoryKeyVariable + " or, without that, in " + keyFile
}

func (k *Key) load(create bool) error {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.cipher != nil {
		return nil
	}
	text := k.given
	if text == "" {
		held, err := os.ReadFile(k.path)
		if errors.Is(err, fs.ErrNotExist) && create {
			if err = createKeyFile(k.path); err == nil {
				held, err = os.ReadFile(k.path)
			}
		}
		if text = string(held); err == nil && strings.TrimSpace(text) == "" {
			err = errors.New("it is empty")
		}
		if err != nil {
			return database.Unavailable("The history's key cannot be kept in %s: %v. Correct that, or set %s.", keyFile, definitions.WithoutPath(err), definitions.HistoryKeyVariable)
		}
	}
	secret := sha256.Sum256([]byte(strings.TrimSpace(text)))
	block, err := aes.NewCipher(secret[:])
	if err != nil {
		return err
	}
	name := sha256.Sum256(secret[:])
	k.name = hex.EncodeToString(name[:4])
	k.cipher, err = cipher.NewGCMWithRandomNonce(block)
	return err
}

// createKeyFile links a whole file into place, so that of several processes one wins and none reads half a key.
func createKeyFile(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "history.key-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.WriteString(rand.Text() + rand.Text() + "\n")
	if err = cmp.Or(err, file.Sync(), file.Close()); err == nil {
		err = os.Link(file.Name(), path)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

func (k *Key) seal(values sealedValues) (string, error) {
	if err := k.load(true); err != nil {
		return "", err
	}
	return base64.RawStdEncoding.EncodeToString(k.cipher.Seal(nil, nil, jsonvalue.Append(nil, values), nil)), nil
}

func (k *Key) open(sealed string) (values sealedValues, opened bool) {
	encrypted, err := base64.RawStdEncoding.DecodeString(sealed)
	if err != nil || k.load(false) != nil {
		return values, false
	}
	text, err := k.cipher.Open(nil, nil, encrypted, nil)
	return values, err == nil && json.Unmarshal(text, &values) == nil
}
