package database

import "context"

const maxPageText = 1 << 20

// Page reads up to limit rows of a query, oldest first, and reports whether more follow. It ends
// early once it has 1 MiB of the text that scan counts. limit must be positive. The page is never nil.
func Page[T any](
	ctx context.Context, db *DB, limit int, scan func(Row) (item T, text int, err error), query string, args ...any,
) (page []T, more bool, err error) {
	rows, err := db.Query(ctx, query+" ORDER BY id", args...)
	if err != nil {
		return nil, false, err
	}
	defer func() { _ = rows.Close() }() // rows.Err has told of any failure
	page = []T{}
	for total := 0; rows.Next(); {
		if len(page) == limit || total >= maxPageText {
			return page, true, nil
		}
		item, text, err := scan(rows)
		if err != nil {
			return nil, false, err
		}
		page, total = append(page, item), total+text
	}
	return page, false, rows.Err()
}
