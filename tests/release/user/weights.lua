return { x = 3 }
