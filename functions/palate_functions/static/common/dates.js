// Formatting of dates and times. A `day` is a date without a time zone, such as "2027-01-04".

const createDateFormat = (options) => new Intl.DateTimeFormat("en-GB", { ...options, timeZone: "UTC" });
const DATE_FORMAT = createDateFormat({ day: "numeric", month: "long" });
const WEEKDAY_FORMAT = createDateFormat({ weekday: "long" });

/** Format as "8 Jan 2027". */
export const formatDate = (timestamp) => new Date(timestamp).toLocaleDateString("en-GB", { dateStyle: "medium" });

/** Format the local time of day. */
export const formatTime = (timestamp) => new Date(timestamp).toLocaleTimeString([], { timeStyle: "short" });

/** Format the date and time. */
export const formatDateTime = (timestamp) => `${formatDate(timestamp)} at ${formatTime(timestamp)}`;

/** Format `day` as "Monday". */
export const formatWeekday = (day) => WEEKDAY_FORMAT.format(new Date(day));

/** Format `day` as "4 January". */
export const formatDayAndMonth = (day) => DATE_FORMAT.format(new Date(day));

/** Format the range from `first` to `last`. */
export const formatDateRange = (first, last) => DATE_FORMAT.formatRange(new Date(first), new Date(last));

/** Return the local date as YYYY-MM-DD, which is the Swedish locale's format. */
export const getToday = () => new Date().toLocaleDateString("sv");
