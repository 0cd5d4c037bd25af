"""One small program in each language. Each defines `total` on a line with an emoji, and calls it once, from `Cart`.

`total` also stands in a comment and in a string, where it is no name.
"""

SAMPLES = {
    "shop.py": '''\
LIMIT = 3


def total(prices):
    """Add them up."""
    return sum(prices)


class Cart:
    size = 0

    # The total so far
    def bill(self, prices):
        local = "🐘合計 total"; return local, total(prices)
''',
    "shop.ts": """\
export const LIMIT = 3;
/** Add them up. */
export function total(prices: number[]): number { return prices.length; }
export class Cart {
  size = 0;
  // The total so far
  bill(prices: number[]) {
    const local = "🐘合計 total"; return [local, total(prices)];
  }
}
""",
    "shop.js": """\
const LIMIT = 3;
// Add them up.
const total = (prices) => prices.length;
class Cart {
  size = 0;
  // The total so far
  bill(prices) {
    const local = "🐘合計 total"; return [local, total(prices)];
  }
}
""",
    "shop.rb": """\
LIMIT = 3
# Add them up.
def total(prices)
  prices.sum
end
class Cart
  # The total so far
  def bill(prices)
    local = "🐘合計 total"; [local, total(prices)]
  end
end
""",
    "shop.go": """\
package shop

const LIMIT = 3

// Add them up.
func total(prices []int) int { return len(prices) }

type Cart struct {
	size int
}

// The total so far
func (c *Cart) bill(prices []int) (string, int) {
	local := "🐘合計 total"; return local, total(prices)
}
""",
    "shop.rs": """\
const LIMIT: u8 = 3;
/// Add them up.
fn total(prices: &[u8]) -> usize { prices.len() }
struct Cart { size: u8 }
impl Cart {
    // The total so far
    fn bill(&self, prices: &[u8]) -> usize {
        let local = "🐘合計 total"; local.len() + total(prices)
    }
}
""",
    "Cart.java": """\
class Cart {
    static final int LIMIT = 3;
    int size;
    /** Add them up. */
    static int total(int[] prices) { return prices.length; }
    // The total so far
    String bill(int[] prices) {
        String local = "🐘合計 total"; return local + total(prices);
    }
}
""",
    "Cart.cs": """\
class Cart {
    const int LIMIT = 3;
    public int size { get; set; }
    /// Add them up.
    static int total(int[] prices) { return prices.Length; }
    // The total so far
    string bill(int[] prices) {
        var local = "🐘合計 total"; return local + total(prices);
    }
}
""",
    "shop.c": """\
#define LIMIT 3
/* Add them up. */
int total(int *prices) { return *prices; }
struct Cart { int size; };
// The total so far
int bill(int *prices) {
    char *local = "🐘合計 total"; return *local + total(prices);
}
""",
    "shop.cpp": """\
const int LIMIT = 3;
/* Add them up. */
int total(int *prices) { return *prices; }
class Cart { int size; int bill(int *prices); };
// The total so far
int Cart::bill(int *prices) {
    auto local = "🐘合計 total"; return *local + total(prices);
}
""",
    "shop.php": """\
<?php
const LIMIT = 3;
/** Add them up. */
function total($prices) { return count($prices); }
class Cart {
    public $size = 0;
    // The total so far
    function bill($prices) {
        $local = "🐘合計 total"; return $local . total($prices);
    }
}
""",
    "shop.swift": """\
let LIMIT = 3
/// Add them up.
func total(_ prices: [Int]) -> Int { return prices.count }
class Cart {
    var size = 0
    // The total so far
    func bill(prices: [Int]) -> Int {
        let local = "🐘合計 total"; return max(local.count, total(prices))
    }
}
""",
    "shop.kt": """\
const val LIMIT = 3
/** Add them up. */
fun total(prices: List<Int>): Int = prices.size
class Cart {
    var size = 0
    // The total so far
    fun bill(prices: List<Int>): String {
        val local = "🐘合計 total"; return local + total(prices)
    }
}
""",
    "shop.dart": """\
const LIMIT = 3;
/// Add them up.
int total(List<int> prices) {
  return prices.length;
}
class Cart {
  int size = 0;
  // The total so far
  int bill(List<int> prices) {
    var local = "🐘合計 total"; return local.length + total(prices);
  }
}
""",
    "shop.yml": """\
LIMIT: 3
# Add them up.
total: &sum
  prices: [1, 2]
Cart:
  # The total so far
  bill: ["🐘合計 total", total]
""",
    "Dockerfile": """\
ARG LIMIT=3
# Add them up.
FROM scratch AS total
ENV size=0
# The total so far
LABEL local="🐘合計 total"
FROM total AS Cart
""",
}
