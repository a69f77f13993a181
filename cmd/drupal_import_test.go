package cmd

import "testing"

func TestDrupalImportWritesOnlyEditedCells(t *testing.T) {
	s := newDrupalSite(t)
	s.ok(createArticle + `fields.field_code=01234 fields.field_tags=name:Apples fields.body.value=Text fields.body.format=plain_text`)
	s.ok(beltRun + "entity_create entity_type_id=node bundle=page fields.title=Page")
	s.ok(listNodes + "--format=csv > exported.csv")
	s.ok(updateNode + "fields.field_code=05678 fields.field_tags=name:Pears")
	const importing = beltRun + "entity_update entity_type_id=node --batch=edited.csv"

	s.ok("sed s/01234/1234/ exported.csv > edited.csv")
	s.writesNothing(importing)

	s.ok("sed s/First/Second/ exported.csv > edited.csv")
	wantText(t, s.ok(importing), "1 row changed, 1 unchanged", "left alone")
	s.holds("title", "Second")
	s.holds("field_code", "05678")
	s.lists(listNodes+"bundle=article filter.field_tags=name:Pears", "1")

	s.ok("sed s/01234/09999/ exported.csv > edited.csv")
	s.fails(importing, "fields.field_code", "09999", "05678", `"category":"input"`)
	s.holds("field_code", "05678")
}
