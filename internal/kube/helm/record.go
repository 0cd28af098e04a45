package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// maxRecordBytes limits a record after decompression. A Secret of 1 MiB could expand to 1 GiB.
const maxRecordBytes = 64 << 20

var gzipHeader = []byte{0x1f, 0x8b, 0x08}

// record is the part of one revision of a release that the gate reads.
type record struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Revision  int64  `json:"version"`
	Info      struct {
		Status           string `json:"status"`
		Description      string `json:"description"`
		RollbackRevision int64  `json:"rollback_revision"`
	} `json:"info"`
	Chart struct {
		Metadata struct {
			Version    string `json:"version"`
			AppVersion string `json:"appVersion"`
		} `json:"metadata"`
	} `json:"chart"`
	Manifest string `json:"manifest"`
	// Values and Hooks are read only to keep what they hold out of messages.
	Values json.RawMessage `json:"config"`
	Hooks  []hook          `json:"hooks"`

	cachedRedactor *redactor
}

type hook struct {
	Manifest string `json:"manifest"`
}

// decodeRecord reads base64 of JSON, which is usually compressed with gzip. It does not pass on the
// decoders' errors, since those may quote the record.
func decodeRecord(encoded string) (*record, error) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return nil, errors.New("it is not valid base64")
	}
	if bytes.HasPrefix(data, gzipHeader) {
		reader, err := gzip.NewReader(bytes.NewReader(data))
		if err == nil {
			data, err = io.ReadAll(io.LimitReader(reader, maxRecordBytes+1))
		}
		if err != nil {
			return nil, errors.New("its gzip data is damaged")
		}
	}
	if len(data) > maxRecordBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", maxRecordBytes>>20)
	}
	var r record
	if json.Unmarshal(data, &r) != nil || r.Info.Status == "" {
		return nil, errors.New("it does not hold a Helm release in JSON")
	}
	return &r, nil
}

// rollbackTarget returns the revision that this one restored, or 0 if it is not a rollback.
// Older versions of Helm say so only in the description.
func (r *record) rollbackTarget() int64 {
	target := r.Info.RollbackRevision
	if number, ok := strings.CutPrefix(r.Info.Description, "Rollback to "); ok && target == 0 {
		target, _ = strconv.ParseInt(number, 10, 64)
	}
	if target < 1 || target >= r.Revision {
		return 0
	}
	return target
}

// wasDeployed reports whether Helm finished this revision.
func (r *record) wasDeployed() bool {
	if r.Info.Status == "failed" || strings.HasPrefix(r.Info.Status, "pending-") {
		return false
	}
	// A rollback that fails marks the revision before it as superseded, even if that had failed too.
	_, rest, _ := strings.Cut(r.Info.Description, " ")
	return !strings.HasPrefix(rest, strconv.Quote(r.Name)+" failed: ")
}

// redactor returns the redactor for this revision's values.
func (r *record) redactor() *redactor {
	if r.cachedRedactor == nil {
		r.cachedRedactor = newRedactor(r)
	}
	return r.cachedRedactor
}
