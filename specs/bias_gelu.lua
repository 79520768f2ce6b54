local function gelu(x) return x * (1 - 1 / (1 + math.exp(math.sqrt(8 / math.pi) * x * (1 + 0.044715 * x * x)))) end

return {
  about = "Add a bias to each token, apply GELU and add a residual: does an odd row cost anything?",
  template = "map",
  cases = { axis("tokens", { 32768 }), axis("hidden", { 4096, 4099 }) },
  small = { tokens = { 1, 29 }, hidden = { 16, 131 } },
  axes = "auto",
  args = function(v)
    local matrix, row = { shape = { v.tokens, v.hidden } }, { shape = { v.hidden } }
    return {
      output("y", "bf16", matrix),
      input("x", "bf16", matrix), input("bias", "bf16", row), input("residual", "bf16", matrix),
    }
  end,
  body = [[
    const float sum = x + bias, inner = 0.7978845608f * sum * (1 + 0.044715f * sum * sum);
    y = 0.5f * sum * (1 + tanhf(inner)) + residual;
  ]],
  expect = { y = function(i, at, v) return gelu(at.x[i] + at.bias[i % v.hidden]) + at.residual[i] end },
}
