package kernels

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"jobrunner/internal/device"
	"jobrunner/internal/device/cpu"
	"jobrunner/internal/operand"
	"jobrunner/internal/psf"
	"jobrunner/internal/testenv"
)

func TestAWideProfileGetsShorterChunks(t *testing.T) {
	canvas := operand.Canvas{Width: 3840, Height: 2160, Channels: 3, Reach: 47}
	if got := SplatChunk(canvas); got != chunkEvents {
		t.Errorf("the default profile with its longest tail has chunks of %d", got)
	}
	canvas.Reach = psf.MaxReach
	var most int64
	take := func(bytes int64) device.Buffer {
		most = max(most, bytes)
		return device.Buffer{Size: bytes}
	}
	if NewTileLists(canvas, SplatChunk(canvas), take, take); most > 128<<20 {
		t.Errorf("the widest profile takes a buffer of %d bytes", most)
	}
}

func BenchmarkSplat(b *testing.B) {
	const reach, radius = 13, 11.88
	q := testenv.Must(cpu.Open().NewQueue())(b)
	canvas := operand.Canvas{
		Pixels: onHost(randomValues(3*3840*2160, rand.Float64)), Width: 3840, Height: 2160, Channels: 3,
		Table: onHost(psf.NewMoffat(2.7, 4.5).Table(reach)), Reach: reach,
	}
	take := func(bytes int64) device.Buffer { return zeros(ceilDiv(bytes, 8)) }
	lists := NewTileLists(canvas, chunkEvents, take, take)
	for _, side := range []float64{32, 448, 2160} {
		spots := onHost(randomValues(chunkEvents, func() operand.Spot {
			return operand.Spot{X: side * rand.Float64(), Y: side * rand.Float64(), Radius: radius, Amplitudes: [...]float64{1, 2, 3}}
		}))
		for method, add := range map[string]func(){
			"tile_owned": func() { SplatTiles(q, spots, canvas, lists) }, "atomic": func() { SplatAtomic(q, spots, canvas) },
		} {
			b.Run(fmt.Sprint(method, " within ", side), func(b *testing.B) {
				before := processorTime(b)
				for b.Loop() {
					add()
				}
				b.ReportMetric((processorTime(b)-before).Seconds()*1e6/float64(b.N)/chunkEvents, "cpu-µs/event")
			})
		}
	}
}
