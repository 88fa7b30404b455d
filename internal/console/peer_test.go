package console

import "testing"

func TestAnotherUsersSocketIsKnown(t *testing.T) {
	const table = `  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
   0: 0100007F:1DA0 0100007F:C001 01 00000000:00000000 00:00000000 00000000  1000        0 11 1
   1: 0100007F:C001 0100007F:1DA0 01 00000000:00000000 00:00000000 00000000  1001        0 12 1
   2: 0100007F:C002 0100007F:1DA0 01 00000000:00000000 00:00000000 00000000  1000        0 13 1
   3: 0100007F:C002 0100007F:0050 01 00000000:00000000 00:00000000 00000000  1001        0 14 1
   4: 0100007F:C003 0100007F:1DA0 01 00000000:00000000 00:00000000 00000000     0        0 15 1
   0: 0000000000000000FFFF00000100007F:C004 0000000000000000FFFF00000100007F:1DA0 01 00000000:00000000 00:00000000 00000000  1001        0 16 1
`
	for from, want := range map[int]bool{0xC001: true, 0xC002: false, 0xC003: false, 0xC004: true, 0xC005: false} {
		if got := heldByAnother(table, from, 7584, 1000); got != want {
			t.Errorf("port %X: got %v", from, got)
		}
	}
}
