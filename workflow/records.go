package workflow

import (
	"cmp"
	"database/sql/driver"
	"iter"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pkg/errors"

	"github.com/deepbelief/deepbelief/dataset"
)

// Rows is data in memory: a slice of maps or of structs, or just one. It is read at once, and not kept.
//
// A map's keys are its columns, in sorted order. A struct's exported fields are its columns, in their own order,
// under their names or those in tags such as `column:"body_mass_g"`; `column:"-"` leaves a field out. A cell is a
// number, a bool, a string, a [time.Time], a pointer to one, or the likes of [database/sql.NullFloat64]. Nil, NaN, ""
// and a key that one map lacks are blanks. Zero is a value, but the zero time is a blank. Times are taken in UTC.
func Rows(rows any) Data {
	r, err := readRecords(rows)
	if err != nil {
		return Data{Path: recordsName, err: err}
	}
	return r.data()
}

// recordsName is what messages call rows in memory.
const recordsName = "rows"

// records is a caller's maps or structs, with their cells as a file would spell them. A blank is "".
type records struct {
	sources []reflect.Value
	names   []string
	cells   [][]string
}

func readRecords(rows any) (*records, error) {
	r := &records{sources: eachRecord(rows)}
	if len(r.sources) == 0 {
		return nil, errors.New("there are no rows")
	}
	names, err := recordNames(r.sources)
	if err != nil {
		return nil, err
	}
	r.names = names
	places := make(map[string]int, len(names))
	for c, name := range names {
		places[name] = c
	}
	for i, source := range r.sources {
		cells := make([]string, len(names))
		for name, value := range cellsOf(source) {
			cells[places[name]], err = spell(value)
			if err != nil {
				return nil, errors.Wrapf(err, "row %d, column %q", i+1, name)
			}
		}
		r.cells = append(r.cells, cells)
	}
	return r, nil
}

func (r *records) data() Data {
	table, err := dataset.NewTable(recordsName, r.names, r.cells)
	return Data{Path: recordsName, rows: table, err: err}
}

// eachRecord returns the elements of a slice, or else the one value, without their pointers.
func eachRecord(rows any) []reflect.Value {
	all := indirect(reflect.ValueOf(rows))
	if all.Kind() != reflect.Slice && all.Kind() != reflect.Array {
		return []reflect.Value{all}
	}
	sources := make([]reflect.Value, all.Len())
	for i := range sources {
		sources[i] = indirect(all.Index(i))
	}
	return sources
}

// indirect follows pointers and interfaces. For nil it returns the zero Value.
func indirect(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	return v
}

func recordNames(sources []reflect.Value) ([]string, error) {
	keys := map[string]bool{}
	for i, source := range sources {
		isMap := source.Kind() == reflect.Map && source.Type().Key().Kind() == reflect.String
		switch {
		case !isMap && source.Kind() != reflect.Struct:
			return nil, errors.Errorf("row %d is not a struct, nor a map with keys of type string", i+1)
		case source.Kind() != sources[0].Kind() || !isMap && source.Type() != sources[0].Type():
			return nil, errors.Errorf("row %d is a %s, and row 1 a %s", i+1, source.Type(), sources[0].Type())
		case isMap:
			for name := range cellsOf(source) {
				keys[name] = true
			}
		}
	}
	if sources[0].Kind() == reflect.Map {
		return slices.Sorted(maps.Keys(keys)), nil
	}
	var names []string
	for _, field := range fieldsOf(sources[0].Type()) {
		if keys[field.name] {
			return nil, errors.Errorf("two fields of %s are the column %q", sources[0].Type(), field.name)
		}
		keys[field.name] = true
		names = append(names, field.name)
	}
	return names, nil
}

// cellsOf yields each cell of a map or a struct. A field behind a nil embedded pointer is the zero Value.
func cellsOf(source reflect.Value) iter.Seq2[string, reflect.Value] {
	return func(yield func(string, reflect.Value) bool) {
		if source.Kind() == reflect.Map {
			for key, value := range source.Seq2() {
				if !yield(key.String(), value) {
					return
				}
			}
			return
		}
		for _, field := range fieldsOf(source.Type()) {
			value, _ := source.FieldByIndexErr(field.index)
			if !yield(field.name, value) {
				return
			}
		}
	}
}

// structField is a field that is a column.
type structField struct {
	name  string
	index []int
}

var structFields sync.Map // by type, since finding them takes longer than a small model's answer

func fieldsOf(t reflect.Type) []structField {
	known, ok := structFields.Load(t)
	if ok {
		return known.([]structField)
	}
	var fields []structField
	for _, field := range reflect.VisibleFields(t) {
		name := cmp.Or(field.Tag.Get("column"), field.Name)
		if field.IsExported() && !field.Anonymous && name != "-" {
			fields = append(fields, structField{name: name, index: field.Index})
		}
	}
	structFields.Store(t, fields)
	return fields
}

// spell writes a cell as a file would, so that rows in memory and in a file make the same model.
func spell(v reflect.Value) (string, error) {
	v = indirect(v)
	switch {
	case !v.IsValid():
		return "", nil
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10), nil
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10), nil
	case v.CanFloat() && math.IsNaN(v.Float()):
		return "", nil
	case v.CanFloat():
		return strconv.FormatFloat(v.Float(), 'f', -1, v.Type().Bits()), nil
	case v.Kind() == reflect.Bool:
		return strconv.FormatBool(v.Bool()), nil
	case v.Kind() == reflect.String:
		return strings.TrimSpace(v.String()), nil
	}
	switch value := v.Interface().(type) {
	case time.Time:
		if value.IsZero() {
			return "", nil
		}
		return value.UTC().Format(time.DateTime + ".999999999"), nil
	case driver.Valuer:
		plain, err := value.Value()
		if err != nil {
			return "", errors.WithStack(err)
		}
		if driver.IsValue(plain) {
			return spell(reflect.ValueOf(plain))
		}
	}
	return "", errors.Errorf("a %s is not a number, a bool, a string or a time", v.Type())
}

// find returns the column of that name, in the same letter case if there is one, or −1.
func find(names []string, name string) int {
	exact := slices.Index(names, name)
	if exact >= 0 {
		return exact
	}
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
