// Package stages holds the stages that come with jobrunner, one to a file, each opening with its spec.
package stages

import "jobrunner/internal/spec"

// Registry returns the built-in stages. More can be added to it.
func Registry() spec.Registry {
	var registry spec.Registry
	if err := registry.Register(
		loadFramesSpec,
		maskSpec,
		correctSpec,
		averageSpec,
		beamCentreSpec,
		integrateSpec,
		normalizeSpec,
		subtractSpec,
		divideSpec,
		mergeSpec,
		combineSpec,
		roiSpec,
		frameStatsSpec,
		loadEventsSpec,
		filterSpec,
		convertSpec,
		deriveSpec,
		histogramSpec,
		curveSpec,
		asFrameSpec,
		splatSpec,
		quantilesSpec,
		thresholdSpec,
		equalizeSpec,
		previewSpec,
		findHitsSpec,
		selectSpec,
		writeSpec,
	); err != nil {
		panic(err) // the specs are constants, and any test would fail here
	}
	return registry
}
