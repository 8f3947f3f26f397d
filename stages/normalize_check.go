package stages

import (
	"fmt"
	"slices"

	"jobrunner/internal/spec"
	"jobrunner/internal/yamldoc"
)

// carryingNothingNew are the stages that add no number by which to normalise.
var carryingNothingNew = []string{"mask", "correct", "average", "integrate", "roi", "normalize", "subtract", "divide", "merge", "write"}

// checkMonitors refuses a column that no input could give. Otherwise it would move the table to _old, and then fail every job.
func checkMonitors(v spec.Values, above []spec.Use, sheet []string) error {
	names := slices.Clone(sheet)
	for _, stage := range above {
		field, adds := map[string]string{"load_frames": "carry", "derive": "columns"}[stage.Spec.Name]
		if !adds {
			if !slices.Contains(carryingNothingNew, stage.Spec.Name) {
				return nil
			}
			continue
		}
		for _, entry := range stage.Values.Map(field) {
			names = append(names, entry.Name)
		}
	}
	for _, field := range termFields {
		column := v.Text(field)
		if column != "" && column != framesLabel && !ownColumns.MatchString(column) && !slices.Contains(names, column) {
			return v.Errorf(field, "%s", noSuchColumn(column, names))
		}
	}
	return nil
}

func noSuchColumn(column string, names []string) string {
	return fmt.Sprintf("neither carry nor the sample sheet has a column %q; %s", column, yamldoc.Suggest(column, names))
}
