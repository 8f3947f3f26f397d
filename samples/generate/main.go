// Generate writes the sample data into the working folder, with the same bytes on every machine.
package main

import (
	"errors"
	"log"
	"path/filepath"
)

func main() {
	if err := generate("."); err != nil {
		log.Fatal(err)
	}
}

func generate(root string) error {
	return errors.Join(
		writePowder(filepath.Join(root, "powder")),
		writeSAXS(filepath.Join(root, "saxs")),
		writeDrift(filepath.Join(root, "drift")),
		writeMap(filepath.Join(root, "map")),
		writeDiffraction(filepath.Join(root, "diffraction")),
		writeStar(filepath.Join(root, "xray")),
		writeCluster(filepath.Join(root, "cluster")),
		writeSky(filepath.Join(root, "sky")),
		writeSerial(filepath.Join(root, "serial")),
	)
}
