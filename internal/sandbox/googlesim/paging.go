package googlesim

import (
	"fmt"
	"strconv"
)

// paginate cuts out the page that the request asks for. sizeParameter names the
// API's page size, and limit is its default.
func paginate[T any](c *call, items []T, sizeParameter string, limit int) (page []T, next string, _ *apiError) {
	size := limit
	if text := c.Query.Get(sizeParameter); text != "" && text != "0" {
		var err error
		if size, err = strconv.Atoi(text); err != nil || size < 0 || (c.Service == "compute" && size > limit) {
			return nil, "", badRequest("invalid", "Invalid value for field '%s': '%s'.", sizeParameter, text)
		}
	}
	if c.settings.PageSize > 0 {
		size = min(size, c.settings.PageSize)
	}

	// A token needs escaping in a query, as Google's do.
	const tokenFormat = "page+%d/%t =="
	var start int
	var afterEmptyPage bool
	if token := c.Query.Get("pageToken"); token != "" {
		if _, err := fmt.Sscanf(token, tokenFormat, &start, &afterEmptyPage); err != nil || start < 0 {
			return nil, "", badRequest("invalid", "Invalid value for field 'pageToken': '%s'.", token)
		}
	}
	start = min(start, len(items))
	if c.settings.EmptyPages && !afterEmptyPage && start < len(items) {
		return nil, fmt.Sprintf(tokenFormat, start, true), nil
	}
	end := start + min(size, len(items)-start)
	if end < len(items) {
		next = fmt.Sprintf(tokenFormat, end, false)
	}
	return items[start:end], next, nil
}
