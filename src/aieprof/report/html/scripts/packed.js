/** Unpacks the block that packing.py writes. */

/** @import { Column } from "./types.js" */

/** @param {string} base64 @returns {Uint8Array<ArrayBuffer>} */
function fromBase64(base64) {
  // Browsers since 2025 do this several times faster by themselves.
  if ("fromBase64" in Uint8Array && Uint8Array.fromBase64 instanceof Function) return Uint8Array.fromBase64(base64);
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

/** @param {string} base64 */
export async function inflate(base64) {
  const bytes = fromBase64(base64);
  const inflater = new DecompressionStream("deflate");
  const writer = inflater.writable.getWriter();
  const [buffer] = await Promise.all([
    new Response(inflater.readable).arrayBuffer(),
    writer.write(bytes),
    writer.close(),
  ]);
  return new Uint8Array(buffer);
}

/**
 * The column's values, after `lead` zeros.
 * @param {Uint8Array} block
 * @param {Column} column
 */
export function unpack(block, [offset, count, width], lead = 0) {
  const values = new Float64Array(lead + count);
  for (let byte = 0, weight = 1; byte < width; byte++, weight *= 256) {
    const base = offset + byte * count;
    for (let i = 0; i < count; i++) values[lead + i] += weight * block[base + i];
  }
  return values;
}

/** Replaces each value by the total up to it. @param {Float64Array} values */
export function accumulate(values) {
  for (let i = 1; i < values.length; i++) values[i] += values[i - 1];
  return values;
}
