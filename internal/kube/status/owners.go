package status

import (
	"encoding/json"
	"maps"
	"strings"
)

// owners are the sets in managedFields that cover one place of an object, split by when their managers last wrote.
// In a set, "f:NAME" is a field, and "k:JSON" is the item of a list that has those keys.
type owners struct{ old, recent []fields }

// of returns the owners of a field or an item.
func (w owners) of(member string) owners {
	within := func(sets []fields) (found []fields) {
		for _, set := range sets {
			if set.has(member) {
				found = append(found, set.child(member))
			}
		}
		return found
	}
	return owners{old: within(w.old), recent: within(w.recent)}
}

func (w owners) areAllOld() bool { return len(w.old) > 0 && len(w.recent) == 0 }

// recentFields returns a copy of content without what only old managers own.
func (w owners) recentFields(content map[string]any) map[string]any {
	kept := map[string]any{}
	for name, value := range content {
		field := w.of("f:" + name)
		if field.areAllOld() {
			continue
		}
		switch value := value.(type) {
		case map[string]any:
			kept[name] = field.recentFields(value)
		case []any:
			kept[name] = field.recentItems(value)
		default:
			kept[name] = value
		}
	}
	return kept
}

// recentItems is recentFields for a list. One without keys is owned as a whole.
func (w owners) recentItems(list []any) []any {
	oldItems := w.oldItemKeys()
	kept := make([]any, 0, len(list))
	for _, item := range list {
		content, _ := item.(map[string]any)
		member, found := memberFor(content, oldItems)
		if !found {
			kept = append(kept, item)
		} else if writers := w.of(member); !writers.areAllOld() {
			recent := writers.recentFields(content)
			maps.Copy(recent, oldItems[member]) // The keys stay with whoever added the item.
			kept = append(kept, recent)
		}
	}
	return kept
}

// oldItemKeys returns the keys of each item that an old manager has a part in, by the item's name in the set.
func (w owners) oldItemKeys() map[string]fields {
	items := map[string]fields{}
	for _, set := range w.old {
		for member := range set {
			var keys fields
			if text, isItem := strings.CutPrefix(member, "k:"); isItem && json.Unmarshal([]byte(text), &keys) == nil && len(keys) > 0 {
				items[member] = keys
			}
		}
	}
	return items
}

func memberFor(item fields, items map[string]fields) (string, bool) {
	for member, keys := range items {
		matches := true
		for name, value := range keys {
			matches = matches && scalarText(item[name]) == scalarText(value)
		}
		if matches {
			return member, true
		}
	}
	return "", false
}

// onlyPath returns the path of the one field in a set.
func onlyPath(set fields) []string {
	for member := range set {
		if name, isField := strings.CutPrefix(member, "f:"); isField {
			return append([]string{name}, onlyPath(set.child(member))...)
		}
	}
	return nil
}
