return { about = "Along the rows of tiles", row = "block / across", column = "block % across" }
