return {
  about = "Sum each column of a 1 GiB matrix: how should a column be split among threads and blocks?",
  template = "rows",
  along = 0,
  cases = { axis("n", { 256 * Mi }), axis("columns", { 64, 4096, 65536 }), axis("type", { "f32" }) },
  small = { n = { 3000 }, columns = { 1, 36 } },
  axes = "auto",
  args = function(v)
    return {
      output("sums", v.type, { shape = { 1, v.columns } }),
      input("x", v.type, { shape = { cdiv(v.n, v.columns), v.columns } }),
    }
  end,
  body = { across("total", "sum", "x"), "sums = total;" },
  expect = {
    sums = function(column, at, v)
      local total = 0
      for k = 0, cdiv(v.n, v.columns) - 1 do total = total + at.x[k * v.columns + column] end
      return total
    end,
  },
}
