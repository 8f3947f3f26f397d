package scan

import (
	"slices"
	"strings"
	"testing"
)

func TestGroupingByFamilyGivesTheJobsOfTheWholeFolder(t *testing.T) {
	var paths []string
	for name := range strings.FieldsSeq(`001.cbf 002.cbf LaB6.cbf LaB7.cbf a.cbf a_0001.cbf b-9.edf.gz b-10.edf.gz
		s1_data_000001.h5 s1_master.h5 s1_meta.h5 s10_data_000001.h5 s10_master.h5 t.nxs t_data_1.h5 u_data_000001.h5`) {
		paths = append(paths, "/absent/"+name)
	}
	for _, noSeries := range []bool{false, true} {
		spell := func(paths []string) (jobs []string) {
			for _, input := range Group(paths, Options{NoSeries: noSeries}) {
				jobs = append(jobs, input.Stem+": "+strings.Join(input.Paths, " "))
			}
			return jobs
		}
		families := map[string][]string{}
		for _, path := range paths {
			family := Family(path, noSeries)
			if families[family] = append(families[family], path); !strings.HasPrefix(path, family) {
				t.Errorf("%s does not start with its family, %s", path, family)
			}
		}
		var got []string
		for _, members := range families {
			got = append(got, spell(members)...)
		}
		want := spell(paths)
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) || len(families) < 8 {
			t.Errorf("%d families give\n%q, want\n%q", len(families), got, want)
		}
	}
}
