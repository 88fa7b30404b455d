package mongodb

import (
	"strings"
	"sync"
)

// harmless holds the names that may follow a $ in a key. None of them runs
// code, or writes anywhere but in the documents that an update's filter picks.
var harmless = sync.OnceValue(func() map[string]bool {
	const (
		queries = `eq ne gt gte lt lte in nin and or nor not exists type expr jsonSchema mod regex options text search language
			caseSensitive diacriticSensitive all elemMatch size comment sampleRate natural bitsAllClear bitsAllSet bitsAnyClear bitsAnySet
			geoIntersects geoWithin near nearSphere box center centerSphere geometry maxDistance minDistance polygon ref id db`
		stages = `addFields bucket bucketAuto collStats count currentOp densify documents facet fill geoNear graphLookup group indexStats
			limit listSearchIndexes lookup match planCacheStats project rankFusion redact replaceRoot replaceWith sample score scoreFusion
			searchMeta set setWindowFields skip sort sortByCount unionWith unset unwind vectorSearch`
		expressions = `abs add ceil divide exp floor ln log log10 multiply pow round sigmoid sqrt subtract trunc rand bitAnd bitNot bitOr bitXor
			sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh degreesToRadians radiansToDegrees
			arrayElemAt arrayToObject concatArrays filter indexOfArray isArray map objectToArray range reduce reverseArray slice sortArray zip
			allElementsTrue anyElementTrue setDifference setEquals setIntersection setIsSubset setUnion
			cmp cond ifNull switch let literal meta getField setField unsetField mergeObjects binarySize bsonSize
			dateAdd dateDiff dateFromParts dateFromString dateSubtract dateToParts dateToString dateTrunc dayOfMonth dayOfWeek dayOfYear
			hour isoDayOfWeek isoWeek isoWeekYear millisecond minute month second week year tsIncrement tsSecond
			concat indexOfBytes indexOfCP ltrim regexFind regexFindAll regexMatch replaceAll replaceOne rtrim split strLenBytes strLenCP
			strcasecmp substr substrBytes substrCP toLower toUpper trim
			convert isNumber toBool toDate toDecimal toDouble toHashedIndexKey toInt toLong toObjectId toString toUUID`
		accumulators = `addToSet avg bottom bottomN first firstN last lastN max maxN median min minN percentile push stdDevPop stdDevSamp sum
			top topN covariancePop covarianceSamp denseRank derivative documentNumber expMovingAvg integral linearFill locf minMaxScaler
			rank shift`
		updates = `bit currentDate each inc mul pop position pull pullAll rename setOnInsert`
	)
	names := map[string]bool{}
	for name := range strings.FieldsSeq(strings.Join([]string{queries, stages, expressions, accumulators, updates}, " ")) {
		names[name] = true
	}
	return names
})
