return { about = "Along the diagonals", row = "block % down", column = "(block / down + block % down) % across" }
