package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"strings"
	"testing"
)

const deployedJSON = `{"name": "shop", "version": 2, "info": {"status": "deployed"}, "chart": {"metadata": {"version": "0.3.0"}}}`

func compress(text string) string {
	var out bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	writer.Write([]byte(text))
	writer.Close()
	return out.String()
}

func encode(data string) string { return base64.StdEncoding.EncodeToString([]byte(data)) }

func TestARecordIsReadWithOrWithoutCompression(t *testing.T) {
	for _, data := range []string{deployedJSON, compress(deployedJSON)} {
		r, err := decodeRecord(encode(data))
		if err != nil || r.Name != "shop" || r.Revision != 2 || r.Info.Status != "deployed" || r.Chart.Metadata.Version != "0.3.0" {
			t.Errorf("got %+v, %v", r, err)
		}
	}
}

func TestADamagedRecordIsRefusedAndNotQuoted(t *testing.T) {
	whole := compress(deployedJSON)
	for name, test := range map[string]struct{ encoded, want string }{
		"empty":          {"", "does not hold a Helm release"},
		"not base64":     {"hunter2!", "not valid base64"},
		"cut short":      {encode(whole[:len(whole)/2]), "gzip data is damaged"},
		"bad checksum":   {encode(whole[:len(whole)-8] + "hunter2!"), "gzip data is damaged"},
		"header only":    {encode(whole[:3]), "gzip data is damaged"},
		"not JSON":       {encode(compress("hunter2")), "does not hold a Helm release"},
		"other JSON":     {encode(`{"password": "hunter2"}`), "does not hold a Helm release"},
		"wrong type":     {encode(`{"version": "hunter2", "info": {"status": "deployed"}}`), "does not hold a Helm release"},
		"deeply nested":  {encode(compress(`{"config":` + strings.Repeat("[", 1<<20))), "does not hold a Helm release"},
		"over the limit": {encode(strings.Repeat(compress(strings.Repeat(" ", 1<<20)), 1000)), "limit of 64 MiB"},
	} {
		_, err := decodeRecord(test.encoded)
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
	}
}

func TestRollbackTarget(t *testing.T) {
	for info, want := range map[string]int64{
		`"description": "Upgrade complete"`:                      0,
		`"description": "Rollback to 3"`:                         3,
		`"description": "Rollback to 5"`:                         0,
		`"description": "Rollback to the old design"`:            0,
		`"description": "bad canary", "rollback_revision": 4`:    4,
		`"description": "Rollback to 1", "rollback_revision": 4`: 4,
	} {
		r, err := decodeRecord(encode(`{"version": 5, "info": {"status": "deployed", ` + info + `}}`))
		if err != nil || r.rollbackTarget() != want {
			t.Errorf("%s: got %+v, %v, want %d", info, r, err, want)
		}
	}
}
