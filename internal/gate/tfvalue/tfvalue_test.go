package tfvalue

import (
	"math"
	"math/big"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

func TestAFractionIsTheSameOnceItHasBeenThroughState(t *testing.T) {
	inList := func(number *big.Float) tftypes.Value {
		return tftypes.NewValue(tftypes.List{ElementType: tftypes.Number}, []tftypes.Value{tftypes.NewValue(tftypes.Number, number)})
	}
	saved, _, err := big.ParseFloat("0.1", 10, numberPrecision, big.ToNearestEven)
	if err != nil {
		t.Fatal(err)
	}
	for given, want := range map[float64]bool{0.1: true, math.Nextafter(0.1, 1): false, -0.1: false} {
		if got := SameInState(inList(big.NewFloat(given)), inList(saved)); got != want {
			t.Errorf("%v and a saved 0.1: got %v", given, got)
		}
	}
}
