-- What the property specs share: wide axes to draw from, and data that every type holds exactly.
-- Sizes and types are axes here, not cases, so that one random search draws them too.
local drawn = { TYPES = { "u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "f16", "bf16", "f32", "f64" } }

local sizes = { 1, 2, 3, 31, 64, 1024, 4096 }
for k = 1, 16 do sizes[#sizes + 1] = 97 * k * k // 3 + k end

function drawn.axes(...)
  return {
    axis("n", sizes), axis("stride", { 1, 3 }), axis("offset", { 0, 1, 6, 16, 19 }),
    axis("traversal", { "direct", "tiled" }),
    axis("staging", { "global", "local", "shared", "async", "bulk" }),
    axis("layout", { "linear", "coalesced", "warp" }),
    axis("width", pow2(1, 16)), axis("items", { 1, 2, 3, 5 }), axis("block", { 1, 7, 32, 48, 64, 100, 128, 256 }),
    axis("waves", { 0, 1, 2 }),
    axis("load", { "default", "readonly", "streaming", "l2", "texture" }),
    axis("store", { "default", "streaming", "l2" }),
    ...,
  }
end

-- Rules that leave few variants to be skipped, for buffers whose types are the values of these axes.
function drawn.rules(first, second)
  return {
    rule("first fits", function(v) return v.width * types[v[first]].bytes <= 16 end),
    rule("second fits", function(v) return v.width * types[v[second]].bytes <= 16 end),
    rule("adjacent", function(v) return v.stride == 1 or v.width == 1 and v.staging ~= "bulk" end),
    rule("copies have few paths", function(v)
      return v.load == "default" or v.staging ~= "async" and v.staging ~= "bulk"
    end),
  }
end

function drawn.data(type_name, dense)
  return { fill = types[type_name].signed and signed(1, 5, true) or uniform(1, 5), dense = dense }
end

return drawn
