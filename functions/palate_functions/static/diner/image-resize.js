// Downscales a photo before upload. Re-encoding also strips its location metadata.

import { ApiError } from "../common/api.js";

// The model's input is 224 by 224 pixels.
const MAX_SIDE_PX = 1024;
const MAX_UPLOAD_BYTES = 4 * 1024 * 1024;

/** Return `{ blob, isViewable }`. A format that the browser cannot decode, such as HEIC, is left unchanged. */
export async function downscalePhoto(file) {
  const image = await createImageBitmap(file).catch(() => null);
  if (image) return { blob: await encodeScaledJpeg(image), isViewable: true };
  if (file.size === 0) throw new ApiError(422, "That file is empty.");
  if (file.size <= MAX_UPLOAD_BYTES) return { blob: file, isViewable: false };
  throw new ApiError(413,
    "This browser cannot shrink that file, and it is over 4 MB. Save it as a JPEG and try again.");
}

function encodeScaledJpeg(image) {
  const scale = Math.min(1, MAX_SIDE_PX / Math.max(image.width, image.height));
  const [width, height] = [image.width, image.height].map((side) => Math.max(1, Math.round(side * scale)));
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  // Fill with white, because JPEG would turn transparent pixels black.
  const context = Object.assign(canvas.getContext("2d"), { fillStyle: "#fff", imageSmoothingQuality: "high" });
  context.fillRect(0, 0, width, height);
  context.drawImage(image, 0, 0, width, height);
  image.close();
  return new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.92));
}
