local top, place = "block / (8 * across) * 8", "block % (8 * across)"
local height = ("(down - %s < 8 ? down %% 8 : 8)"):format(top)

return {
  about = "Down the columns of a band of 8 rows of tiles, then the next band",
  row = ("%s + %s %% %s"):format(top, place, height),
  column = ("%s / %s"):format(place, height),
}
