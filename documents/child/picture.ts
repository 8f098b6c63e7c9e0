import sharp, { type Sharp } from 'sharp';
import { LIMITS, type Picture, Unreadable } from '../job.js';

/** Four bytes for each: red, green, blue and opacity. */
export interface Pixels {
  readonly data: Uint8Array | Uint8ClampedArray;
  readonly width: number;
  readonly height: number;
}

/** Claude scales a larger picture down to this. */
export const LONG_SIDE = 1568;
/** In base64, this is within the 1 MB that Claude Desktop takes. */
const MAX_BYTES = 700_000;

sharp.cache(false);

export async function scalePicture(bytes: Buffer): Promise<Picture> {
  // Cameras write files with small flaws, which viewers show all the same.
  const image = sharp(bytes, { autoOrient: true, failOn: 'error', limitInputPixels: false });
  const { width, height, format, compression } = await image.metadata().catch(() => {
    throw new Unreadable('is not a JPEG, PNG, HEIC, WebP, AVIF, GIF, TIFF or SVG, or is damaged.');
  });
  if (width * height > LIMITS.pixels) {
    throw new Unreadable(`has over ${LIMITS.pixels / 1e6} million pixels. Save it smaller.`);
  }
  if (compression !== 'hevc') return encode(image, ['png', 'gif', 'svg'].includes(format));
  // An iPhone's photo. sharp is built without that decoder.
  const { default: decode } = await import('heic-decode');
  return scalePixels(await decode({ buffer: bytes }));
}

export const scalePixels = ({ data, width, height }: Pixels): Promise<Picture> =>
  encode(sharp(data, { raw: { width, height, channels: 4 } }), false);

/** A drawing or a screenshot stays sharp as a PNG, if that is small enough. */
async function encode(image: Sharp, isDrawing: boolean): Promise<Picture> {
  image.resize(LONG_SIDE, LONG_SIDE, { fit: 'inside', withoutEnlargement: true });
  const toJpeg = (quality: number): Sharp =>
    image.flatten({ background: 'white' }).jpeg({ quality });
  let encoded = await (isDrawing ? image.png() : toJpeg(80)).toBuffer({ resolveWithObject: true });
  for (let quality = 70; encoded.data.length > MAX_BYTES && quality > 0; quality -= 20) {
    encoded = await toJpeg(quality).toBuffer({ resolveWithObject: true });
  }
  const { format, width, height } = encoded.info;
  return { bytes: encoded.data, mediaType: `image/${format}`, width, height };
}
