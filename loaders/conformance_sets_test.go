package loaders

import (
	"context"
	"errors"
	"strings"
	"testing"

	"toolctl/definitions/jsonvalue"
	"toolctl/loaders/source"
)

func (s subject) aggregates(t *testing.T, repository source.Repository) {
	rows := func(query source.Query, by string, measures ...string) string {
		a := source.Aggregation{}
		if by != "" {
			a.By = strings.Fields(by)
		}
		for _, measure := range measures {
			function, field, _ := strings.Cut(measure, " ")
			a.Measures = append(a.Measures, source.Measure{Function: source.Function(function), Field: field})
		}
		var text string
		check(t, repository.Aggregate(t.Context(), query, a, func(row []any) error {
			text += jsonvalue.Encode(row)
			return nil
		}))
		return text
	}
	all := source.Query{}
	same(t, rows(all, "", "sum stock", "min name"), `[0,null,null]`)
	same(t, rows(all, "active"), "")

	stock(t, repository)
	same(t, rows(all, "", "sum stock", "min stock", "max stock"), `[4,18014398509481980,-5,9007199254740993]`)
	same(t, rows(all, "active", "sum weight", "avg weight", "max due"), `[null,1,null,null,null][false,1,9.5,9.5,"2023-12-31"][true,2,-990,-495,"2024-03-01"]`)
	same(t, rows(all, "active due"), `[null,null,1][false,"2023-12-31",1][true,null,1][true,"2024-03-01",1]`)
	same(t, rows(source.Query{Filter: object(t, `{"tags":"b"}`)}, "", "max active", "min name"), `[2,true,""]`)
	same(t, rows(source.Query{Filter: object(t, `{"active":true}`)}, "tags"), `[[],1][["a","b"],1]`)
	if s.compares("price") {
		same(t, rows(all, "", "sum price", "avg price", "max price"), `[4,"-0.50","-0.166667","10.00"]`)
	}
}

func writesSets(t *testing.T, repository source.Repository) {
	writer, able := repository.(source.BulkWriter)
	if !able {
		return // the built-in tools refuse it
	}
	stock(t, repository)
	writeMatches := func(conditions string, write source.Write) (ids []string, err error) {
		err = Transact(t.Context(), TxOptions{}, func(ctx context.Context) error {
			matches := source.Matches{Lock: true}
			check(t, writer.Match(ctx, source.Query{Where: where(t, conditions)}, write.Action, &matches))
			ids, _ = matches.NextSet(10)
			var writes []source.Write
			for _, write.ID = range ids {
				writes = append(writes, write)
			}
			for len(writes) > 0 {
				written, err := writer.WriteAll(ctx, writes)
				if err != nil {
					return err
				}
				same(t, written[0].Before.ID, writes[0].ID)
				writes = writes[len(written):]
			}
			return nil
		})
		return ids, err
	}
	ids, err := writeMatches(`{"tags":{"eq":"b"}}`, source.Write{Action: source.Update, Fields: object(t, `{"name":"","stock":7}`)}) // which a server cannot test
	check(t, err)
	same(t, strings.Join(ids, " "), "1 2")
	same(t, listed(t, repository, source.Query{Filter: object(t, `{"name":"","stock":7}`)}), "1 2")

	_, err = writeMatches(`{"active":{"eq":true}}`, source.Write{Action: source.Delete, Expected: object(t, `{"stock":7}`)})
	same(t, errors.As(err, new(*source.Stale)), true)
	same(t, listed(t, repository, source.Query{}), "1 2 3 4")

	_, err = writeMatches(`{"active":{"eq":true}}`, source.Write{Action: source.Delete})
	check(t, err)
	same(t, listed(t, repository, source.Query{}), "2 3")
}
